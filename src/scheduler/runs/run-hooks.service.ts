import { Inject, Injectable, Logger } from '@nestjs/common';
import { SECOND } from '../../common/duration.js';
import { LAZY_CRON_OPTIONS } from '../../common/options.token.js';
import { errorMessage, oneLine } from '../../common/text.js';
import { settlesWithin } from '../../common/timers.js';
import type { ActiveRun } from '../../tasks/active-run.js';
import { FAILURES, type RunResult } from '../../tasks/task-run.js';
import type { Task } from '../../tasks/task.js';
import type { TaskHooks, TasksOptions } from '../../tasks/task.options.js';

/** The run goes on without a hook that takes longer. */
const HOOK_PATIENCE = 10 * SECOND;

/** Hooks that the package adds to a task because of its options, such as pings. */
export type HookSource = (task: Task) => RunHookSet | undefined;
export interface RunHookSet extends Omit<TaskHooks, 'before' | 'after'> {
  before?: ((run: ActiveRun, provider: unknown) => unknown) | undefined;
  after?: ((result: RunResult, provider: unknown, run: ActiveRun) => unknown) | undefined;
}

/** Calls the hooks around a run, so that none of them can change or hold up its outcome. */
@Injectable()
export class RunHooks {
  private readonly logger = new Logger('LazyCron');
  private readonly sources: HookSource[];
  private readonly byTask = new WeakMap<Task, RunHookSet[]>();

  constructor(@Inject(LAZY_CRON_OPTIONS) options: TasksOptions) {
    this.sources = [(task) => task, (task) => (task.system ? undefined : options.hooks)];
  }

  /** Before any task runs. */
  add(source: HookSource): void {
    this.sources.push(source);
  }

  any(task: Task): boolean {
    return this.of(task).length > 0;
  }

  async before(task: Task, run: ActiveRun, provider: unknown): Promise<void> {
    for (const hooks of this.of(task)) await this.call(task, 'before', hooks.before, run, provider);
  }

  async after(task: Task, result: RunResult, provider: unknown, run: ActiveRun): Promise<void> {
    const { outcome } = result;
    const verdict = outcome === 'succeeded' ? 'onSuccess' : FAILURES.includes(outcome) ? 'onFailure' : undefined;
    for (const hooks of this.of(task)) {
      if (verdict) await this.call(task, verdict, hooks[verdict], result, provider);
      await this.call(task, 'after', hooks.after, result, provider, run);
    }
  }

  private of(task: Task): RunHookSet[] {
    return this.byTask.getOrInsertComputed(task, () =>
      this.sources
        .flatMap((source) => source(task) ?? [])
        .filter(({ before, after, onSuccess, onFailure }) => before ?? after ?? onSuccess ?? onFailure),
    );
  }

  private async call<Args extends unknown[]>(
    task: Task,
    name: string,
    hook: ((...args: Args) => unknown) | undefined,
    ...args: Args
  ): Promise<void> {
    if (!hook) return;
    const warn = (what: string) => this.logger.warn(`Task "${task.name}": the ${name} hook ${what}`);
    const called = Promise.try(hook, ...args).catch((error) => warn(`failed: ${oneLine(errorMessage(error))}`));
    if (!(await settlesWithin(called, HOOK_PATIENCE))) warn('is taking too long; going on without it.');
  }
}
