import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { formatDuration } from '../common/duration.js';
import { PathRules } from '../gate/path-rules.service.js';
import { GuardedClient } from '../outbound/guarded-client.js';
import { Lifecycle } from '../scheduler/lifecycle.service.js';
import { SchedulerEvents } from '../scheduler/scheduler-events.service.js';
import { LazyCronRegistry } from '../tasks/registry.service.js';
import { Admission } from './admission/admission.service.js';
import { BackupScheduler, TICK_EVERY } from './admission/backup-scheduler.service.js';
import { Background } from './background.service.js';
import { BACKUP_SCHEDULER } from './monitoring/head.js';
import { Watchdog } from './monitoring/watchdog.service.js';

const source = 'FleetModule';

/** Ties the head into the scheduler: its tasks, its paths, its start and its end. */
@Injectable()
export class Head implements OnApplicationShutdown {
  constructor(
    registry: LazyCronRegistry,
    lifecycle: Lifecycle,
    events: SchedulerEvents,
    paths: PathRules,
    scheduler: BackupScheduler,
    admission: Admission,
    watchdog: Watchdog,
    private readonly background: Background,
    private readonly client: GuardedClient,
  ) {
    registry.registerSystem(
      {
        name: BACKUP_SCHEDULER,
        description: 'Expires silent orders, and admits installs that are due a backup or an update.',
        source,
        every: formatDuration(TICK_EVERY),
        timeout: '5m',
        evenInMaintenance: true,
      },
      () => scheduler.tick(),
    );

    // The controllers that should tick do so themselves.
    paths.exclude('/fleet/v1/**');
    events.once('started', () => watchdog.start());
    events.on('ended', ({ name, outcome }) => {
      // A head that only a system cron ticks has no other moment at which to say that it has recovered.
      if (name === BACKUP_SCHEDULER && outcome === 'succeeded') void background.run(() => watchdog.judge());
    });
    lifecycle.onStop(() => {
      watchdog.stop();
      admission.stop();
      return background.idle();
    });
  }

  async onApplicationShutdown(): Promise<void> {
    // Reports are served until the HTTP server closes, which is after the scheduler has stopped.
    await this.background.idle();
    await this.client.close();
  }
}
