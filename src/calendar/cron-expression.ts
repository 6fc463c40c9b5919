import { Cron } from 'croner';
import { z } from 'zod';
import { refuse } from '../common/fields.js';
import { memoize } from '../common/memoize.js';
import { errorMessage } from '../common/text.js';
import { Zone } from './zone.js';

const CRONER_OPTIONS = { utcOffset: 0, sloppyRanges: true, mode: '5-or-6-parts' } as const;
const FIELD_NAMES: Record<string, string> = { day: 'day-of-month', dayOfWeek: 'day-of-week' };

/** A parsed cron expression. Croner finds wall-clock matches; placing them across daylight saving is done here. */
export class CronExpression {
  static readonly of = memoize(20_000, (text) => new CronExpression(text));

  private readonly pattern: Cron;
  /** Whether it names a rhythm (a `*`, range or step in its time fields), which goes on through a repeated hour. */
  private readonly rhythmic: boolean;
  /** The last answer in each zone, which holds for any instant from `after` up to `match`. */
  private readonly last = new Map<Zone, { after: number; match: number }>();

  private constructor(text: string) {
    // Croner reads a string with a colon as a date.
    if (text.includes(':')) throw new Error('it has a colon');
    this.pattern = new Cron(text, CRONER_OPTIONS);
    this.rhythmic = text.toLowerCase() === '@hourly' || /[*?/-]/.test(text.split(' ').slice(0, -3).join());
  }

  /** The first match strictly later than `after`, or `Infinity`. */
  next(after: number, zone: Zone): number {
    const last = this.last.get(zone);
    if (last && last.after <= after && after < last.match) return last.match;
    const match = this.search(after, zone);
    this.last.set(zone, { after, match });
    return match;
  }

  private search(after: number, zone: Zone): number {
    let span = zone.spanAt(after);
    let wall = after + span.offset;
    for (;;) {
      if (!this.rhythmic && span.start > -Infinity) {
        // The clock may have gone back when this span began. Times that it showed before then have had their run.
        wall = Math.max(wall, zone.toWall(span.start - 1));
      }
      const match = this.nextWall(wall);
      if (match === Infinity) return match;
      if (match - span.offset < span.end) return Math.max(match - span.offset, span.start);
      const following = zone.spanAt(span.end);
      wall = span.end + Math.min(span.offset, following.offset) - 1;
      span = following;
    }
  }

  private nextWall(after: number): number {
    return this.pattern.nextRun(new Date(after))?.getTime() ?? Infinity;
  }
}

function faultOf(text: string): string | undefined {
  try {
    return CronExpression.of(text).next(Date.now(), Zone.of('UTC')) === Infinity
      ? 'its day-of-month field never falls in its months, so it would never run'
      : undefined;
  } catch (error) {
    const verdict = Cron.validate(text, CRONER_OPTIONS);
    const field = !verdict.valid && verdict.field;
    if (field) return `its ${FIELD_NAMES[field] ?? field} field is wrong`;
    return [5, 6].includes(text.split(' ').length) ? errorMessage(error) : 'it needs five or six fields';
  }
}

const review = memoize(20_000, (input) => {
  const text = input.trim().replaceAll(/\s+/g, ' ');
  return { text, fault: faultOf(text) };
});

export const cronField = z
  .string()
  .max(500)
  .transform((input, context) => {
    const { text, fault } = review(input);
    return fault ? refuse(context, `must be a cron expression (${fault})`) : text;
  });
