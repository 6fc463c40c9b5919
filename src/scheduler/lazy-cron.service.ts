import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { check } from '../common/check.js';
import type { Duration } from '../common/duration.js';
import { duration } from '../common/fields.js';
import type { Page } from '../common/page.js';
import type { AnyResponse } from '../http/exchange.js';
import type { Mode } from '../settings/mode.js';
import { Settings } from '../settings/settings.service.js';
import { LazyCronRegistry, type NamedTaskOptions } from '../tasks/registry.service.js';
import type { RunResult, TaskRun } from '../tasks/task-run.js';
import { TaskControls } from './declared/task-controls.service.js';
import { type HistoryQuery, HistoryStore, type RunRecord } from './history/history.store.js';
import { Lifecycle } from './lifecycle.service.js';
import { Runner } from './runner.service.js';
import {
  Dispatcher,
  type DispatchItem,
  type DispatchManyOptions,
  type DispatchOptions,
} from './stored/dispatcher.service.js';
import type { Dispatched } from './stored/one-off.store.js';
import { type ScheduleItem, type ScheduleOptions, Schedules } from './stored/schedules.service.js';
import {
  type DispatchesQuery,
  type SchedulesQuery,
  type StoredWork,
  StoredWorkStore,
} from './stored/stored-work.store.js';
import { emptyPass, type PassResult } from './triggers/pass.js';
import { Traffic } from './triggers/traffic.service.js';

export const runOptionsSchema = z.strictObject({
  /** No run starts after this long. Those that have started are awaited. */
  budget: duration().prefault('60s'),
});

export type RunOptions = z.input<typeof runOptionsSchema>;

/** `busy` means that the task was running already. Otherwise the run's details come with it. */
export type RunNowResult = ({ status: 'succeeded' | 'failed' } & RunResult) | { status: 'busy' };

/** The scheduler, as an app uses it. */
@Injectable()
export class LazyCron {
  constructor(
    private readonly registry: LazyCronRegistry,
    private readonly runner: Runner,
    private readonly traffic: Traffic,
    private readonly controls: TaskControls,
    private readonly dispatcher: Dispatcher,
    private readonly schedules: Schedules,
    private readonly stored: StoredWorkStore,
    private readonly runs: HistoryStore,
    private readonly settings: Settings,
    private readonly lifecycle: Lifecycle,
  ) {}

  /** Declares a task, at boot or later. Repeating it replaces the handler, and costs no query. */
  register<Payload = unknown>(options: NamedTaskOptions, handler?: (run: TaskRun<Payload>) => unknown): void {
    this.registry.register(options, handler);
  }

  /** One pass over what is due. In `disabled` mode it starts nothing. */
  async run(options: RunOptions = {}): Promise<PassResult> {
    const { budget } = check('run()', runOptionsSchema, options);
    if (this.lifecycle.isDormant) return emptyPass();
    return this.runner.run(budget);
  }

  /** If anything is due, starts a pass once `response` has gone out. The gate's path rules do not apply. */
  deferRunIfDue(response?: AnyResponse): void {
    if (!this.lifecycle.isDormant) this.traffic.tickAfter(response);
  }

  /** Makes a task due now, and wakes the runner. Calls coalesce; one during a run causes one more run. */
  async deferTaskNow(name: string): Promise<void> {
    await this.controls.makeDue(name);
    if (!this.lifecycle.isPassive) void this.runner.tick('defer');
  }

  /** Runs a task here and now, under the usual claim, whatever its floor, conditions, switch or the mode. */
  async runNow(name: string): Promise<RunNowResult> {
    const result = await this.runner.runNow(this.registry.get(name));
    return result ? { status: result.outcome === 'succeeded' ? 'succeeded' : 'failed', ...result } : { status: 'busy' };
  }

  /** Stores a recurring schedule for a task, or replaces the one with this key. */
  schedule(name: string, key: string, options: ScheduleOptions): Promise<void> {
    return this.schedules.save(name, [{ ...options, key }], () => `schedule("${name}")`);
  }

  /** The same for up to 100,000 keys: all of them, or none. */
  scheduleMany(name: string, items: ScheduleItem[]): Promise<void> {
    return this.schedules.save(
      name,
      items,
      (index) => `scheduleMany("${name}")${index === undefined ? '' : `, item ${index}`}`,
    );
  }

  /** Removes a stored schedule, and resolves with whether there was one. A run in progress finishes. */
  unschedule(name: string, key: string): Promise<boolean> {
    return this.schedules.remove(name, key);
  }

  /** Stores one run of a task. Resolves once it is committed. */
  dispatch(name: string, payload?: unknown, options?: DispatchOptions): Promise<Dispatched> {
    return this.dispatcher.dispatch(name, payload, options);
  }

  /** The same for up to 100,000 runs: all of them, or none. */
  dispatchMany(name: string, items: DispatchItem[], options?: DispatchManyOptions): Promise<Dispatched[]> {
    return this.dispatcher.dispatchMany(name, items, options);
  }

  /** Removes a one-off that waits or has failed, or aborts a run in progress. `false` if it is too late. */
  cancel(id: number): Promise<boolean>;
  /** Removes the one-off that waits under this key. */
  cancel(name: string, key: string): Promise<boolean>;
  cancel(idOrName: number | string, key?: string): Promise<boolean> {
    return this.dispatcher.cancel(idOrName, key);
  }

  /** Makes a one-off due now, with all its attempts. `false` if it is running or gone. */
  retry(id: number): Promise<boolean> {
    return this.dispatcher.retry(id);
  }

  /** A task's stored schedules, by key. */
  listSchedules(name: string, query?: SchedulesQuery): Promise<Page<StoredWork>> {
    return this.stored.schedules(name, query);
  }

  /** A task's one-offs. */
  listDispatches(name: string, query?: DispatchesQuery): Promise<Page<StoredWork>> {
    return this.stored.dispatches(name, query);
  }

  /** Past runs, newest first. */
  history(query?: HistoryQuery): Promise<Page<RunRecord>> {
    return this.runs.list(query);
  }

  /** Switches a task, with its stored work, on or off in every process. `null` returns to what the code says. */
  setEnabled(name: string, enabled: boolean | null): Promise<void> {
    return this.controls.setEnabled(name, enabled);
  }

  /** Replaces a task's schedule with an interval. `null` returns to what the code says. */
  setInterval(name: string, every: Duration | null): Promise<void> {
    return this.controls.setInterval(name, every);
  }

  /** Stores the mode for every process. Refused while an option or `LAZY_CRON_MODE` pins it. */
  setMode(mode: Mode): Promise<void> {
    return this.settings.setMode(mode);
  }

  /** While on, due tasks go to the workers of `LazyCronQueueModule`, whenever one that has the task is live. */
  async setQueueOffload(on: boolean): Promise<void> {
    await this.settings.set('queueOffload', check('setQueueOffload(): the argument', z.boolean(), on));
  }

  /** While on, tasks without `evenInMaintenance` stay due and do not start. */
  async setMaintenance(on: boolean): Promise<void> {
    await this.settings.set('maintenance', check('setMaintenance(): the argument', z.boolean(), on));
  }
}
