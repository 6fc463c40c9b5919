import { Injectable } from '@nestjs/common';
import { Health, type HealthReport, isDown } from './health.service.js';

export type IndicatorResult<Key extends string> = Record<
  Key,
  { status: 'up' | 'down'; scheduler: HealthReport['status']; reason?: string | undefined }
>;

/** For Terminus: `health.check([() => indicator.isHealthy()])`. For monitoring, never as a readiness probe. */
@Injectable()
export class LazyCronHealthIndicator {
  constructor(private readonly health: Health) {}

  /** Down when the heartbeat is stale or the database does not answer. Degraded tasks leave it up. */
  async isHealthy<Key extends string = 'lazyCron'>(key = 'lazyCron' as Key): Promise<IndicatorResult<Key>> {
    const report = await this.health.report();
    const { status: scheduler, reason } = report;
    return { [key]: { status: isDown(report) ? 'down' : 'up', scheduler, reason } } as IndicatorResult<Key>;
  }

  /** Everything, with the names of the tasks in trouble. Not for anonymous callers. */
  report(): Promise<HealthReport> {
    return this.health.report();
  }
}
