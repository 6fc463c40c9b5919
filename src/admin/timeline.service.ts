import { Injectable } from '@nestjs/common';
import { type Schedule, startsAfter } from '../calendar/schedule.js';
import { nextOpening } from '../calendar/window.js';
import { Zone } from '../calendar/zone.js';
import { Clock } from '../common/clock.js';
import { DAY, MINUTE, parseDuration } from '../common/duration.js';
import { TaskHealth } from '../health/task-health.service.js';
import { type Definition, effectiveSchedule } from '../scheduler/declared/definition.js';
import { ActivityStore } from './activity.store.js';
import { TaskOverview } from './task-overview.service.js';

const STEP = 15 * MINUTE;
const STEPS = DAY / STEP;
/** Runs that one timeline reads, shared among its tasks. */
const RUNS_READ = 60_000;

export interface TimelineRow {
  name: string;
  ran: { step: number; runs: number; failures: number }[];
  /** The steps in which it is expected to start. */
  coming: number[];
  /** It ran too often for all of its runs to be read: steps before this one are unknown. */
  knownFrom: number;
}

export interface DayTimeline {
  from: Date;
  stepMs: number;
  steps: number;
  tasks: TimelineRow[];
}

/** Twelve hours back and twelve ahead, in quarters of an hour. */
@Injectable()
export class Timeline {
  constructor(
    private readonly overview: TaskOverview,
    private readonly health: TaskHealth,
    private readonly store: ActivityStore,
    private readonly clock: Clock,
  ) {}

  async read(): Promise<DayTimeline> {
    const [tasks, assessed] = await Promise.all([this.overview.list(), this.health.assess()]);
    const now = this.clock.now();
    const from = Math.floor(now / STEP) * STEP - DAY / 2;
    const names = tasks.map(({ name }) => name);
    const limit = Math.max(100, Math.floor(RUNS_READ / Math.max(6, names.length)));
    const [ran, stored] = (
      await Promise.all([
        this.store.ran(names, from, STEP, limit),
        this.store.coming(names, from, STEP, from + DAY - 1),
      ])
    ).map((counts) => Map.groupBy(counts, ({ name }) => name));

    const ownFirst = tasks.toSorted((a, b) => Number(a.system) - Number(b.system));
    const rows = ownFirst.map(({ name, every, nextRunAt, state }): TimelineRow => {
      const past = ran!.get(name) ?? [];
      const cutShort = past.reduce((sum, { runs }) => sum + runs, 0) === limit;
      const definition = assessed.find((task) => task.name === name)?.definition;
      const schedule = definition && effectiveSchedule(definition, every === null ? null : parseDuration(every)!);
      const first = Math.max(now, nextRunAt?.getTime() ?? now);
      const own = schedule && nextRunAt ? comingSteps(schedule, definition, first, from) : [];
      return {
        name,
        ran: past.filter(({ step }) => step >= 0).map(({ step, runs, failures }) => ({ step, runs, failures })),
        coming: state === 'held' ? [] : [...new Set([...own, ...(stored!.get(name) ?? []).map(({ step }) => step)])],
        knownFrom: cutShort ? Math.max(0, Math.min(...past.map(({ step }) => step))) : 0,
      };
    });
    return { from: new Date(from), stepMs: STEP, steps: STEPS, tasks: rows };
  }
}

/** It looks at one start in each step, so a task that runs every second costs no more than any other. */
function* comingSteps(schedule: Schedule, definition: Definition, first: number, from: number): Generator<number> {
  const zone = Zone.of(definition.timeZone);
  const coarse = { ...schedule, every: schedule.every && Math.max(schedule.every, STEP) };
  for (let start: number | undefined = first; start !== undefined && start < from + DAY;) {
    const step = Math.floor((start - from) / STEP);
    const stepEnd = from + (step + 1) * STEP - 1;
    if (nextOpening(definition, start, zone) <= start) yield step;
    [start] = startsAfter(coarse, schedule.cron ? stepEnd : start, zone);
  }
}
