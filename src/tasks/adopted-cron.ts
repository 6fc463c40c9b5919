import { cronField, CronExpression } from '../calendar/cron-expression.js';
import { formatTimeOfDay } from '../calendar/window.js';
import { Zone } from '../calendar/zone.js';
import { DAY, MINUTE } from '../common/duration.js';

const PRESETS = new Map([
  ['@secondly', '* * * * * *'],
  ['@minutely', '* * * * *'],
  ['@weekdays', '0 0 * * 1-5'],
  ['@weekends', '0 0 * * 0,6'],
]);

/** How many values each field has, from seconds to weekdays. */
const SIZES = [60, 60, 24, 31, 12, 7];

/** The expression that means here what `text` means to `@nestjs/schedule`. A wrong one stays wrong. */
export function adoptedCron(text: string): string {
  const fields = text.trim().split(/\s+/);
  if (fields.length !== 5 && fields.length !== 6) return PRESETS.get(text.toLowerCase()) ?? text;
  // There, a step that is longer than its field leaves the first value.
  const capped = fields.map((field, index) => {
    const size = SIZES.at(index - fields.length)!;
    return field.replaceAll(/(?<=\/)\d+/g, (step) => (Number(step) > size ? String(size) : step));
  });
  // And a day field that lists every day is as good as `*`, so the other one decides alone.
  const [day, month, weekday] = capped.splice(-3);
  const anyDay = matchesDaily(`0 0 ${day} * *`);
  const anyWeekday = matchesDaily(`0 0 * * ${weekday}`);
  return [...capped, anyDay ? '*' : day, month, anyWeekday ? '*' : weekday].join(' ');
}

/** Tried on January 1970, which has every day of the month and of the week. */
function matchesDaily(cron: string): boolean {
  if (!cronField.safeParse(cron).success) return false;
  const midnights = Array.from({ length: 31 }, (_, day) => day * DAY);
  return midnights.every((midnight) => CronExpression.of(cron).next(midnight - 1, Zone.of('UTC')) === midnight);
}

/** `utcOffset` is in minutes east of UTC. A zone may be an offset too, as in `UTC+3`. */
export function adoptedZone(timeZone: string | undefined, utcOffset: number | undefined): string | undefined {
  if (typeof utcOffset === 'number') {
    return `${utcOffset < 0 ? '-' : '+'}${formatTimeOfDay(Math.abs(utcOffset) * MINUTE)}`;
  }
  const [, sign, hours, minutes = '00'] = /^utc([+-])(\d\d?)(?::(\d\d))?$/i.exec(timeZone ?? '') ?? [];
  // An empty one, as from an unset variable, is the default there.
  return hours ? `${sign}${hours.padStart(2, '0')}:${minutes}` : timeZone || undefined;
}
