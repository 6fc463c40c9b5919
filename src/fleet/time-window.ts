import { z } from 'zod';
import { formatTimeOfDay, formatWeekday, timeRangeField, weekdayField, type Window } from '../calendar/window.js';

const DASH = /\s*(?:[-–—]|\bto\b)\s*/i;
const DAYS_THEN_TIMES = /^([a-z\s,;/–-]*)(.*)$/is;

/** `'01:00-05:00'` or `['01:00', '05:00']`. */
export const hoursField = z.preprocess(
  (given: string | [string, string]) => (typeof given === 'string' ? given.trim().split(DASH) : given),
  timeRangeField,
);

const partsField = z
  .strictObject({ between: hoursField.optional(), days: z.array(weekdayField).min(1).optional() })
  .refine(({ between, days }) => between ?? days, { error: "must be such as '01:00-05:00' or 'sat,sun 01:00-05:00'" });

/** `'01:00-05:00'`, `'mon-fri 22:00-06:00'`, `['01:00', '05:00']` or `{ between, days }`. */
export const windowField = z.preprocess((given: string | [string, string] | z.input<typeof partsField>) => {
  if (Array.isArray(given)) return { between: given };
  if (typeof given !== 'string') return given;
  const [, names = '', between] = DAYS_THEN_TIMES.exec(given.trim())!;
  const days = names
    .split(DASH)
    .join('-')
    .split(/[\s,;/]+/)
    .filter(Boolean)
    .flatMap(expandDays);
  return { between: between || undefined, days: days.length > 0 ? days : undefined };
}, partsField);

function expandDays(range: string): string[] {
  const [from, to, extra] = range.split('-').map((day) => weekdayField.safeParse(day).data);
  if (from === undefined || to === undefined || extra !== undefined) return [range];
  return Array.from({ length: ((to - from + 7) % 7) + 1 }, (_, offset) => formatWeekday((from + offset) % 7));
}

/** As `windowField` takes it. */
export function formatWindow({ days, between }: Window): string {
  return [days?.map(formatWeekday).join(','), between?.map(formatTimeOfDay).join('-')].filter(Boolean).join(' ');
}
