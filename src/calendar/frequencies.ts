import { z } from 'zod';
import { check } from '../common/check.js';
import { HOUR, MINUTE } from '../common/duration.js';
import { timeOfDayField, type Weekday, weekdayField } from './window.js';

const minuteField = z.int({ error: 'must be a minute, 0-59' }).min(0).max(59);
const monthDayField = z.custom<number | 'last'>(
  (day) => day === 'last' || (Number.isInteger(day) && Number(day) >= 1 && Number(day) <= 28),
  { error: "must be 1-28 or 'last', so that no month is left out" },
);

function minuteAndHour(helper: string, time: string): string {
  const ms = check(`${helper}()`, timeOfDayField, time);
  return `${(ms % HOUR) / MINUTE} ${Math.floor(ms / HOUR)}`;
}

/** A `cron` value: every hour, at `minute`. */
export function hourly(minute = 0): string {
  return `${check('hourly()', minuteField, minute)} * * * *`;
}

/** A `cron` value: every day, as in `daily('03:15')`. */
export function daily(time = '00:00'): string {
  return `${minuteAndHour('daily', time)} * * *`;
}

/** A `cron` value: every week, as in `weekly('mon', '08:00')`. */
export function weekly(day: Weekday = 'sun', time = '00:00'): string {
  return `${minuteAndHour('weekly', time)} * * ${check('weekly()', weekdayField, day)}`;
}

/** A `cron` value: every month, as in `monthly(1)` or `monthly('last', '23:30')`. */
export function monthly(day: number | 'last' = 1, time = '00:00'): string {
  return `${minuteAndHour('monthly', time)} ${check('monthly()', monthDayField, day) === 'last' ? 'L' : day} * *`;
}
