import { Injectable } from '@nestjs/common';
import { settlesWithin } from '../../common/timers.js';
import { PathRules } from '../../gate/path-rules.service.js';
import { Heartbeat } from '../../scheduler/heartbeat.service.js';
import { LazyCron } from '../../scheduler/lazy-cron.service.js';
import { Settings } from '../../settings/settings.service.js';
import { LazyCronRegistry } from '../../tasks/registry.service.js';
import { ActivityStore } from '../activity.store.js';
import { commandLocation, crontabLine } from '../crontab.js';
import { TaskOverview } from '../task-overview.service.js';
import { Timeline } from '../timeline.service.js';

const RECENT_RUNS = 20;

export interface Started {
  /** `running`: it outlasted the wait. `busy`: it was running already. `due`: another process has its handler. */
  status: 'succeeded' | 'failed' | 'running' | 'busy' | 'due';
  message?: string | undefined;
}

/** The scheduler as operators need it, beyond what `LazyCron` gives an app. */
@Injectable()
export class SchedulerAdmin {
  constructor(
    readonly cron: LazyCron,
    readonly heartbeat: Heartbeat,
    readonly timeline: Timeline,
    private readonly overview: TaskOverview,
    private readonly activity: ActivityStore,
    private readonly registry: LazyCronRegistry,
    private readonly stored: Settings,
    private readonly paths: PathRules,
  ) {}

  async tasks() {
    const tasks = await this.overview.list();
    const names = tasks.map(({ name }) => name);
    const recent = await this.activity.recent(names, RECENT_RUNS);
    return tasks.map((task) => ({ ...task, recent: recent.get(task.name)! }));
  }

  async task(name: string) {
    const [tasks, running] = await Promise.all([this.overview.list(), this.activity.inProgress(name)]);
    return { ...(tasks.find((task) => task.name === name) ?? this.registry.refuseUnknown(name)), running };
  }

  async start(name: string, wait: number): Promise<Started> {
    if (!this.registry.find(name)) {
      await this.cron.deferTaskNow(name);
      return { status: 'due' };
    }
    const run = this.cron.runNow(name);
    if (!(await settlesWithin(run, wait))) return { status: 'running' };
    const result = await run;
    return { status: result.status, message: 'message' in result ? result.message : undefined };
  }

  async settings() {
    const [workers] = await Promise.all([this.activity.workers(), this.stored.load()]);
    const { mode, pin, timeZone, stored } = this.stored;
    const { maintenance = false, queueOffload = false, excludedPaths = [] } = stored;
    return {
      mode,
      modePinnedBy: pin?.by ?? null,
      crontabLine: crontabLine(commandLocation()),
      timeZone,
      maintenance,
      queueOffload,
      workers,
      excludedPaths,
      builtInExcludedPaths: this.paths.builtIn,
    };
  }

  excludePaths(globs: string[]): Promise<void> {
    return this.stored.set('excludedPaths', [...new Set(globs.map((glob) => glob.trim()))]);
  }
}
