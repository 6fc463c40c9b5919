import { Inject, Injectable, Logger } from '@nestjs/common';
import { SECOND } from '../common/duration.js';
import { LAZY_CRON_OPTIONS } from '../common/options.token.js';
import { errorMessage, oneLine } from '../common/text.js';
import { settlesWithin } from '../common/timers.js';
import { Outbox } from '../notify/outbox.service.js';
import { DueBoard } from '../scheduler/due/due-board.service.js';
import type { DueReading } from '../scheduler/due/due.store.js';
import { Lifecycle } from '../scheduler/lifecycle.service.js';
import { SchedulerEvents } from '../scheduler/scheduler-events.service.js';
import { Settings } from '../settings/settings.service.js';
import { LazyCronRegistry } from '../tasks/registry.service.js';
import { FAILURES } from '../tasks/task-run.js';
import type { HealthOptions, TaskTrouble } from './health.options.js';
import { type TaskState, TaskStateStore } from './task-state.store.js';
import { holdOf, troubleOf } from './trouble.policy.js';

/** Long enough for a pass to start what an outage left overdue, and for a burst of failures to share one review. */
const REVIEW_DELAY = SECOND;

export interface TaskAssessment extends TaskState {
  hold: string | undefined;
  trouble: TaskTrouble | undefined;
}

/** Notices overdue and failing tasks. It looks only when a run or a refresh gives it cause, so it is free when idle. */
@Injectable()
export class TaskHealth {
  private readonly logger = new Logger('LazyCron');
  private readonly degraded = new Set<string>();
  private timer?: NodeJS.Timeout;
  private reviewing: Promise<unknown> = Promise.resolve();

  constructor(
    @Inject(LAZY_CRON_OPTIONS) private readonly options: HealthOptions,
    private readonly store: TaskStateStore,
    private readonly registry: LazyCronRegistry,
    private readonly settings: Settings,
    private readonly outbox: Outbox,
    private readonly board: DueBoard,
    events: SchedulerEvents,
    lifecycle: Lifecycle,
  ) {
    events.on('ended', ({ name, outcome }) => {
      if (outcome === 'succeeded' ? this.degraded.has(name) : FAILURES.includes(outcome)) this.reviewSoon();
    });
    events.on('refreshed', (reading) => this.onRefreshed(reading));
    // A command ends before the delay would.
    lifecycle.onStop(() => settlesWithin(this.timer ? this.review() : this.reviewing, 5 * SECOND));
  }

  /** Every declared task, with why it is held and what is wrong with it. Changes nothing. */
  async assess(): Promise<TaskAssessment[]> {
    const limits = this.options.health;
    const states = await this.store.read(limits.failures);
    const { mode, stored } = this.settings;
    return states.map((state) => {
      const handled = this.registry.find(state.name) !== undefined;
      const circumstances = { mode, maintenance: stored.maintenance ?? false, handled };
      return { ...state, hold: holdOf(state, circumstances), trouble: troubleOf(state, circumstances, limits) };
    });
  }

  /** Reports each task that has become degraded or has recovered since any process last looked. */
  async review(): Promise<TaskTrouble[]> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const tasks = await this.assess();
    for (const { name, trouble, degraded } of tasks) {
      if (trouble) this.degraded.add(name);
      else this.degraded.delete(name);
      const changed = Boolean(trouble) !== Boolean(degraded) && (await this.store.mark(name, trouble?.problem ?? null));
      if (changed) await this.report(name, trouble);
    }
    return tasks.flatMap(({ trouble }) => trouble ?? []);
  }

  private onRefreshed({ now, due, declared }: DueReading): void {
    for (const { name, degraded } of declared) if (degraded) this.degraded.add(name);
    if (this.settings.mode === 'disabled') return;

    const isOverdue = ({ name, at }: DueReading['due'][number]) => {
      const task = this.registry.get(name);
      return !this.board.isHeld(task) && now - this.settings.floorOf(task, at) > this.options.health.overdueAfter;
    };
    if (this.degraded.size > 0 || due.some(isOverdue)) this.reviewSoon();
  }

  private reviewSoon(): void {
    // A review that fails is made again after the next refresh.
    this.timer ??= setTimeout(() => void (this.reviewing = this.review().catch(() => {})), REVIEW_DELAY).unref();
  }

  private async report(name: string, trouble: TaskTrouble | undefined): Promise<void> {
    const notice = trouble
      ? { kind: `task.${trouble.problem}`, title: `Task "${name}" is ${trouble.problem}`, detail: trouble.detail }
      : { kind: 'task.recovered', title: `Task "${name}" has recovered`, level: 'recovery' as const };
    const { onDegraded, onRecovered } = this.options.health;
    const called = Promise.try(() => (trouble ? onDegraded?.(trouble) : onRecovered?.({ name }))).catch((error) =>
      this.logger.warn(`Task "${name}": a health hook failed: ${oneLine(errorMessage(error))}`),
    );
    this.reviewing = Promise.all([this.reviewing, called]);
    await this.outbox.send({ ...notice, data: { name } });
  }
}
