import { z } from 'zod';
import { DAY, HOUR, MINUTE } from '../common/duration.js';
import { refuse } from '../common/fields.js';
import { startOfDay } from './schedule.js';
import type { Zone } from './zone.js';

const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];

/** `'mon'`, `'Monday'`, or 0-7 as in cron. */
export type Weekday = string | number;

/** A weekday in, 0 (Sunday) to 6 out. */
export const weekdayField = z.union([z.string(), z.number()]).transform((input, context) => {
  const text = String(input).trim().toLowerCase();
  if (/^[0-7]$/.test(text)) return Number(text) % 7;
  const day = text.length < 3 ? -1 : WEEKDAYS.findIndex((name) => name.startsWith(text));
  return day < 0 ? refuse(context, "must be a weekday such as 'mon'") : day;
});

/** `'8:00'`, `'23:30'` or `'8:30 pm'` in, milliseconds since midnight out. */
export const timeOfDayField = z.string().transform((text, context) => {
  const [, hours, minutes, half] = /^(\d\d?):([0-5]\d)(?::00)?\s*([ap]m)?$/.exec(text.trim().toLowerCase()) ?? [];
  const hour = half ? (Number(hours) % 12) + (half === 'pm' ? 12 : 0) : Number(hours);
  const time = hour * HOUR + Number(minutes) * MINUTE;
  const valid = time <= DAY && (!half || Number(hours) <= 12);
  return valid ? time % DAY : refuse(context, "must be a time of day such as '08:00' or '23:30'");
});

/** From one time of day up to, and not including, another. It crosses midnight when the second is the earlier. */
export type TimeRange = readonly [from: number, to: number];

export const timeRangeField = z
  .tuple([timeOfDayField, timeOfDayField], { error: "must be two times, such as ['23:00', '04:00']" })
  .refine(([from, to]) => from !== to, { error: 'must be two different times' });

/** The local times at which something may start. Every part that is given must hold. */
export interface Window {
  between?: TimeRange | undefined;
  unlessBetween?: TimeRange | undefined;
  days?: readonly number[] | undefined;
}

export function hasWindow({ between, unlessBetween, days }: Window): boolean {
  return Boolean(between ?? unlessBetween ?? days);
}

/** The part of `window` that excludes `instant`, if any does. */
export function closedBy(window: Window, instant: number, zone: Zone): keyof Window | undefined {
  const wall = zone.toWall(instant);
  const time = wall - startOfDay(wall);
  const within = ([from, to]: TimeRange) => (from < to ? from <= time && time < to : from <= time || time < to);
  if (window.days && !window.days.includes(new Date(wall).getUTCDay())) return 'days';
  if (window.between && !within(window.between)) return 'between';
  if (window.unlessBetween && within(window.unlessBetween)) return 'unlessBetween';
  return undefined;
}

/** The first instant, from `from` on, that is inside `window`; `Infinity` if it never opens. */
export function nextOpening(window: Window, from: number, zone: Zone): number {
  if (!closedBy(window, from, zone)) return from;
  const edges = [0, window.between?.[0] ?? 0, window.unlessBetween?.[1] ?? 0].toSorted((a, b) => a - b);
  const today = startOfDay(zone.toWall(from));
  // Two weeks, since the only opening of one week may fall in the hour that daylight saving skips.
  for (let day = today; day <= today + 15 * DAY; day += DAY) {
    for (const edge of edges) {
      const instant = zone.reaches(day + edge, from);
      if (!closedBy(window, instant, zone)) return instant;
    }
  }
  return Infinity;
}

/** `'08:30'` for 8.5 hours since midnight. */
export function formatTimeOfDay(time: number): string {
  return new Date(time).toISOString().slice(11, 16);
}

export function formatWeekday(day: number): string {
  return WEEKDAYS[day]!.slice(0, 3);
}
