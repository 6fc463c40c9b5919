import { Inject, Injectable, Logger, type OnApplicationBootstrap } from '@nestjs/common';
import { locateApp } from '../../common/app-module.js';
import { LAZY_CRON_OPTIONS } from '../../common/options.token.js';
import { processRole } from '../../common/process-role.js';
import { Lifecycle } from '../../scheduler/lifecycle.service.js';
import { SchedulerEvents } from '../../scheduler/scheduler-events.service.js';
import { Settings } from '../../settings/settings.service.js';
import type { ActiveRun } from '../../tasks/active-run.js';
import { LazyCronRegistry } from '../../tasks/registry.service.js';
import { type TaskExecutor, TaskExecutors } from '../../tasks/task-executor.js';
import type { Task } from '../../tasks/task.js';
import { ParentServices } from './parent-services.service.js';
import type { PoolOptions } from './pool.options.js';
import { WorkerPool } from './worker-pool.js';
import { WorkerProcess } from './worker-process.js';

/** Runs handlers in warm child processes, so that a heavy or crashing one cannot hurt requests. */
@Injectable()
export class PoolExecutor implements TaskExecutor, OnApplicationBootstrap {
  readonly runsPerTask: number | undefined;
  private pool?: WorkerPool;
  private readonly reserved = new WeakMap<ActiveRun, WorkerProcess>();

  constructor(
    @Inject(LAZY_CRON_OPTIONS) private readonly options: PoolOptions,
    private readonly services: ParentServices,
    private readonly executors: TaskExecutors,
    private readonly registry: LazyCronRegistry,
    private readonly settings: Settings,
    private readonly lifecycle: Lifecycle,
    private readonly events: SchedulerEvents,
  ) {
    this.runsPerTask = options.pool ? options.pool.size : undefined;
  }

  onApplicationBootstrap(): void {
    const { pool: settings } = this.options;
    // An app's own test suite has no build for a worker to boot.
    if (!settings || processRole() === 'pool' || this.lifecycle.isDormant) return;
    const inUse = () => this.registry.all().some((task) => this.handles(task));
    if (inUse() && processRole() === 'app')
      locateApp(settings.entry ?? settings.app, settings.entry ? 'pool.entry' : 'pool.app');

    const report = (error: Error) => Logger.error(error.message, undefined, 'LazyCron');
    const pool = (this.pool = new WorkerPool(settings, () => new WorkerProcess(settings, this.services), report));
    const warmUp = () => inUse() && pool.warmUp();
    const warmUpIfTicking = () => !this.lifecycle.isPassive && this.settings.mode === 'auto' && warmUp();
    this.events.on('started', warmUpIfTicking).on('refreshed', warmUpIfTicking).on('working', warmUp);
    this.lifecycle.onStop(() => pool.close());
    this.executors.add(this);
  }

  /** An `everyProcess` task is about this process's own state, so only its own option moves it. */
  handles({ executor, system, exec, everyProcess }: Task): boolean {
    return !system && !exec && (executor ?? (everyProcess ? 'process' : this.options.executor)) === 'pool';
  }

  async prepare(run: ActiveRun): Promise<void> {
    const request = this.pool!.request();
    run.onAbort(request.reject);
    this.reserved.set(run, await request.promise);
  }

  async execute(_task: Task, run: ActiveRun): Promise<void> {
    const worker = this.reserved.get(run)!;
    try {
      await worker.run(run);
    } finally {
      this.pool!.release(worker);
    }
  }
}
