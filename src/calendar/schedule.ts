import { z } from 'zod';
import { check } from '../common/check.js';
import { DAY, HOUR } from '../common/duration.js';
import { duration } from '../common/fields.js';
import { memoize } from '../common/memoize.js';
import { CronExpression, cronField } from './cron-expression.js';
import { processTimeZone, timeZoneField, Zone } from './zone.js';

/** When something recurs. It has one of `every`, `cron` and `at`, and is stored as JSON. */
export interface Schedule {
  /** Milliseconds from the end of one run to the start of the next. */
  every?: number | undefined;
  cron?: string | undefined;
  /** A single occurrence, in epoch milliseconds. */
  at?: number | undefined;
  timeZone?: string | undefined;
  minHour?: number | undefined;
}

export const recurrenceShape = {
  /** The pause between the end of one run and the start of the next, such as `'15m'`. The first run is due at once. */
  every: duration().optional(),
  /** Five or six fields, or a name such as `@daily`. The first run waits for the first match. */
  cron: cronField.optional(),
  /** The zone of `cron`, `minHour` and windows. Default: the site's zone. */
  timeZone: timeZoneField.optional(),
};

export const minHourField = z.int({ error: 'must be 0-23' }).min(0).max(23);

export const hasOneRecurrence = z.refine<Schedule>(
  ({ every, cron }) => (every === undefined) !== (cron === undefined),
  {
    error: 'needs either every or cron, and not both',
  },
);

/** When a schedule that has never run is first due. */
export function firstRun(schedule: Schedule, now: number, zone: Zone): number {
  return schedule.cron ? CronExpression.of(schedule.cron).next(now, zone) : (schedule.at ?? now);
}

/** When a schedule is due after a run, or `Infinity`. A cron match that passed during the run is due, late. */
export function nextRun(schedule: Schedule, startedAt: number, finishedAt: number, zone: Zone): number {
  const { every, cron, at = -Infinity, minHour } = schedule;
  if (cron) return CronExpression.of(cron).next(startedAt, zone);
  if (every === undefined) return at > startedAt ? at : Infinity;
  if (minHour === undefined || every % DAY !== 0) return finishedAt + every;
  return zone.reaches(startOfDay(zone.toWall(startedAt)) + every + minHour * HOUR, startedAt);
}

/** `instant`, or that day's floor if it falls before it. */
export function notBeforeHour(instant: number, minHour: number | undefined, zone: Zone): number {
  if (!minHour || !Number.isFinite(instant)) return instant;
  return zone.reaches(startOfDay(zone.toWall(instant)) + minHour * HOUR, instant);
}

export function startOfDay(wall: number): number {
  return Math.floor(wall / DAY) * DAY;
}

const previewSchema = z.strictObject({ ...recurrenceShape, minHour: minHourField.optional() }).check(hasOneRecurrence);
const rangeSchema = z.strictObject({
  after: z.date().default(() => new Date()),
  count: z.int().min(0).max(100_000).default(1),
});

/** The next `count` starts after a run at `after`, if each run took no time. */
export function nextRuns(schedule: z.input<typeof previewSchema>, range: z.input<typeof rangeSchema> = {}): Date[] {
  const checked = check('nextRuns', previewSchema, schedule);
  const { after, count } = check('nextRuns', rangeSchema, range);
  const starts = startsAfter(checked, after.getTime(), Zone.of(checked.timeZone ?? processTimeZone()));
  return Array.from(starts.take(count), (start) => new Date(start));
}

export function* startsAfter(schedule: Schedule, after: number, zone: Zone): Generator<number> {
  for (let start = after; ;) {
    start = notBeforeHour(nextRun(schedule, start, start, zone), schedule.minHour, zone);
    if (start === Infinity) return;
    yield start;
  }
}

/** Parsed once for each distinct text, since thousands of rows usually share a few schedules. */
export const parseSchedule = memoize(20_000, (json) => JSON.parse(json) as Schedule);
