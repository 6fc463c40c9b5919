import { Inject, Injectable } from '@nestjs/common';
import { LAZY_CRON_OPTIONS } from '../../common/options.token.js';
import { Database } from '../../database/database.service.js';
import { LazyCronRegistry } from '../../tasks/registry.service.js';
import type { TaskRun } from '../../tasks/task-run.js';
import { TaskStore } from '../declared/task.store.js';
import { SchedulerEvents } from '../scheduler-events.service.js';
import type { SchedulerOptions } from '../scheduler.options.js';
import { RetentionStore } from './retention.store.js';

export const HOUSEKEEPING = 'lazy-cron:housekeeping';

/** A busy process does not wait for the hour, by when its history would have grown to millions of rows. */
const RUNS_BETWEEN_TIDIES = 50_000;

/** Deletes a bounded batch of what is no longer needed, and resolves with how many rows that was. */
export type RetentionRule = () => Promise<number>;

/** The hourly task that keeps the tables bounded. */
@Injectable()
export class Housekeeping {
  private readonly rules: RetentionRule[];

  constructor(
    @Inject(LAZY_CRON_OPTIONS) { history }: SchedulerOptions,
    private readonly store: RetentionStore,
    private readonly database: Database,
    registry: LazyCronRegistry,
    tasks: TaskStore,
    events: SchedulerEvents,
  ) {
    let runs = 0;
    events.on('ended', () => {
      // The next refresh finds it due. Failing that, the hour comes round.
      if (++runs % RUNS_BETWEEN_TIDIES === 0) tasks.makeDue(HOUSEKEEPING).catch(() => {});
    });
    this.rules = [() => store.trimHistory(history.maxAge, history.maxRuns)];
    registry.registerSystem(
      {
        name: HOUSEKEEPING,
        description: 'Trims history, and forgets tasks that no process declares any more.',
        source: 'nestjs-lazy-cron',
        every: '1h',
        timeout: '30m',
        evenInMaintenance: true,
      },
      (run) => this.tidy(run),
      { waitsFirst: true },
    );
  }

  /** On each run, the rule is applied until it deletes nothing. */
  addRule(rule: RetentionRule): void {
    this.rules.push(rule);
  }

  private async tidy({ signal }: TaskRun): Promise<void> {
    await this.store.pruneDeclarations();
    for (const rule of this.rules) while ((await rule()) > 0) signal.throwIfAborted();
    // It has no autovacuum.
    if (this.database.isEmbedded) await this.database.query('VACUUM (ANALYZE)');
  }
}
