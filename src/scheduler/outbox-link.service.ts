import { Injectable } from '@nestjs/common';
import { Courier } from '../notify/courier.service.js';
import { Outbox } from '../notify/outbox.service.js';
import { Housekeeping } from './history/housekeeping.service.js';
import { Lifecycle } from './lifecycle.service.js';
import { SchedulerEvents } from './scheduler-events.service.js';

/** Tells the outbox of notices that other processes left behind, so that it need not poll for them. */
@Injectable()
export class OutboxLink {
  constructor(outbox: Outbox, courier: Courier, events: SchedulerEvents, lifecycle: Lifecycle, tidy: Housekeeping) {
    events.on('started', () => lifecycle.isDormant || lifecycle.isPassive || courier.wake());
    events.on('refreshed', ({ hasNotices }) => hasNotices && courier.wake());
    tidy.addRule(() => outbox.expire());
  }
}
