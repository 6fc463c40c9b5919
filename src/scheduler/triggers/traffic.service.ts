import { Injectable } from '@nestjs/common';
import { Clock } from '../../common/clock.js';
import { type AnyResponse, rawResponse } from '../../http/exchange.js';
import { Runner } from '../runner.service.js';
import { SchedulerEvents } from '../scheduler-events.service.js';

/** Lets requests tick the runner, at the cost of reading the clock while nothing is due. */
@Injectable()
export class Traffic {
  /** An instant and not a count of due tasks, since a count of zero goes wrong the moment a task comes due. */
  private instant = Infinity;
  /** The instant is worked out again before this time, which also catches a clock that was set back. */
  private plannedAt = -Infinity;
  private readonly tickIfDue = () => void (this.isDue() && this.tick());

  constructor(
    private readonly runner: Runner,
    private readonly clock: Clock,
    events: SchedulerEvents,
  ) {
    // Left to the next request, since a busy runner plans far more often than anyone asks.
    events.on('planned', () => (this.plannedAt = Infinity));
  }

  isDue(): boolean {
    const now = this.clock.now();
    if (now < this.plannedAt) {
      this.instant = this.runner.nextInstant('request', now);
      this.plannedAt = now;
    }
    return now >= this.instant;
  }

  /** Resolves when the pass has ended, and never rejects. */
  tick(): Promise<unknown> {
    return this.runner.tick('request');
  }

  /** Ticks once `response` has gone out, if anything is due then. */
  tickAfter(response?: AnyResponse): void {
    const raw = response && rawResponse(response);
    if (raw && !raw.closed) raw.on('close', this.tickIfDue);
    else if (this.isDue()) setImmediate(this.tickIfDue);
  }
}
