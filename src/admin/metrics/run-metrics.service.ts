import { Injectable } from '@nestjs/common';
import { Counter, Histogram, Registry } from '@prometheus-io/client';
import { SECOND } from '../../common/duration.js';
import { SchedulerEvents } from '../../scheduler/scheduler-events.service.js';
import { LazyCronRegistry } from '../../tasks/registry.service.js';
import { FAILURES } from '../../tasks/task-run.js';

export const MOST_TASK_LABELS = 200;
export const OTHER = '(other)';

const buckets = [0.01, 0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600];

/** Counts the runs of this process. */
@Injectable()
export class RunMetrics {
  /** Its own, so that it neither collides with the app's metrics nor appears on the app's open endpoint. */
  private readonly registry = new Registry();
  private readonly labelled = new Set<string>();
  private readonly failures: Counter<'task'>;

  constructor(
    events: SchedulerEvents,
    private readonly tasks: LazyCronRegistry,
  ) {
    const byTask = (name: string, help: string) => ({
      name: `lazy_cron_${name}`,
      help,
      labelNames: ['task' as const],
      registers: [this.registry],
    });
    const runs = new Counter({ ...byTask('runs_total', 'Runs that ended here.'), labelNames: ['task', 'outcome'] });
    this.failures = new Counter(byTask('run_failures_total', 'Runs that failed, timed out or crashed.'));
    const duration = new Histogram({ ...byTask('run_duration_seconds', 'How long runs took.'), buckets });
    const lateness = new Histogram({ ...byTask('run_lateness_seconds', 'From due to started.'), buckets });

    events.on('ended', ({ name, outcome, durationMs, latenessMs }) => {
      const task = this.labelOf(name);
      runs.inc({ task, outcome });
      if (FAILURES.includes(outcome)) this.failures.inc({ task });
      if (outcome === 'skipped') return;
      duration.observe({ task }, durationMs / SECOND);
      lateness.observe({ task }, latenessMs / SECOND);
    });
  }

  /** A task keeps the label that it first got, so that no series changes its meaning. */
  labelOf(name: string): string {
    if (this.labelled.size < MOST_TASK_LABELS) this.labelled.add(name);
    return this.labelled.has(name) ? name : OTHER;
  }

  text(): Promise<string> {
    // A counter that first appears at 1 shows no increase.
    for (const { name } of this.tasks.all()) this.failures.inc({ task: this.labelOf(name) }, 0);
    return this.registry.metrics();
  }
}
