import { Injectable } from '@nestjs/common';
import { describeSchedule } from '../calendar/describe.js';
import { nextOpening } from '../calendar/window.js';
import { Zone } from '../calendar/zone.js';
import { type Duration, formatDuration } from '../common/duration.js';
import type { TaskTrouble } from '../health/health.options.js';
import { type TaskAssessment, TaskHealth } from '../health/task-health.service.js';
import { type Definition, definitionOf, effectiveSchedule } from '../scheduler/declared/definition.js';
import { Settings } from '../settings/settings.service.js';
import { LazyCronRegistry } from '../tasks/registry.service.js';
import type { RunOutcome } from '../tasks/task-run.js';
import { type TaskActivity, TaskOverviewStore } from './task-overview.store.js';

/** A task as an operator sees it. */
export interface TaskSummary {
  name: string;
  description: string | null;
  source: string | null;
  /** In words. */
  schedule: string;
  /** The interval in force, if it has one. */
  every: Duration | null;
  intervalEditable: boolean;
  /** One of the package's own. */
  system: boolean;
  timeZone: string | null;
  enabled: boolean;
  /** What an operator has changed from what the code says. */
  edited: { enabled: boolean; interval: boolean };
  /** `held` is any task that cannot start; `note` says why. */
  state: 'running' | 'queued' | 'held' | 'due' | 'waiting' | TaskTrouble['problem'];
  note: string | null;
  nextRunAt: Date | null;
  lastRun: { outcome: RunOutcome; startedAt: Date; durationMs: number; error: string | null } | null;
  /** Its stored schedules, waiting one-offs and failed one-offs, each counted up to 10,000. */
  stored: { schedules: number; pending: number; failed: number };
}

/** Every task that the database or this process knows. */
@Injectable()
export class TaskOverview {
  constructor(
    private readonly store: TaskOverviewStore,
    private readonly health: TaskHealth,
    private readonly registry: LazyCronRegistry,
    private readonly settings: Settings,
  ) {}

  async list(): Promise<TaskSummary[]> {
    await this.settings.load();
    const [assessed, active] = await Promise.all([this.health.assess(), this.store.read()]);
    const assessments = new Map(assessed.map((task) => [task.name, task]));
    const activities = new Map(active.map((task) => [task.name, task]));
    const names = new Set([...activities.keys(), ...this.registry.all().map(({ name }) => name)]);
    return [...names].sort().map((name) => this.summarise(name, assessments.get(name), activities.get(name)));
  }

  /** What is due already waits for its window. A later cron match may be dropped instead. */
  private nextStart({ definition, now }: TaskAssessment, dueAt: number): number {
    const floor = this.settings.floorOf(definition, Math.max(dueAt, now));
    return dueAt > now ? floor : nextOpening(definition, floor, Zone.of(definition.timeZone));
  }

  private summarise(name: string, task?: TaskAssessment, activity?: TaskActivity): TaskSummary {
    const local = this.registry.find(name);
    const definition: Definition | undefined =
      task?.definition ?? (local && definitionOf(local, this.settings.timeZone));
    const { everyOverride = null, schedules = 0, pending = 0, failed = 0 } = activity ?? {};
    const dueAt = task?.earliestDueAt ?? null;
    const next = task && dueAt !== null ? this.nextStart(task, dueAt) : null;
    const undeclared = local ? 'The app has not started since it was added.' : 'Its stored work waits for a handler.';
    const hold = task ? task.hold : undeclared;
    const isDue = next !== null && next <= task!.now;
    const idleState = task?.trouble?.problem ?? (isDue ? 'due' : 'waiting');
    const every = everyOverride ?? definition?.schedule?.every;

    return {
      name,
      description: definition?.description ?? null,
      source: definition?.source ?? null,
      schedule: definition ? describeSchedule(effectiveSchedule(definition, everyOverride), definition) : 'Unknown',
      every: every === undefined ? null : formatDuration(every),
      intervalEditable: Boolean(definition?.schedule && !definition.everyProcess),
      system: definition?.system ?? false,
      timeZone: definition?.timeZone ?? null,
      enabled: task?.enabledOverride ?? definition?.enabled ?? true,
      edited: { enabled: typeof task?.enabledOverride === 'boolean', interval: everyOverride !== null },
      state: (activity?.running && 'running') || (activity?.queued && 'queued') || (hold ? 'held' : idleState),
      note: hold ?? task?.trouble?.detail ?? null,
      nextRunAt: hold || activity?.queued || next === null ? null : new Date(isDue ? dueAt! : next),
      lastRun: activity?.lastOutcome
        ? {
            outcome: activity.lastOutcome,
            startedAt: new Date(activity.lastStartedAt!),
            durationMs: activity.lastDurationMs!,
            error: activity.lastError,
          }
        : null,
      stored: { schedules, pending, failed },
    };
  }
}
