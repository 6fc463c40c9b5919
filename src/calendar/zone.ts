import { z } from 'zod';
import { refuse } from '../common/fields.js';
import { memoize } from '../common/memoize.js';

/** A stretch of time, `start` included and `end` not, through which a zone keeps one offset from UTC. */
export interface Span {
  start: number;
  end: number;
  offset: number;
}

const SPANS_KEPT = 8;

/**
 * Converts between instants and wall-clock times. A wall-clock time is held as the epoch milliseconds at which a UTC
 * clock would show it. `Temporal` is asked once for each span, since it is far slower than arithmetic.
 */
export class Zone {
  static readonly of = memoize(1000, (name) => new Zone(name));

  readonly id: string;
  private readonly spans: Span[] = [];

  private constructor(name: string) {
    this.id = new Temporal.ZonedDateTime(0n, name).timeZoneId;
  }

  spanAt(instant: number): Span {
    for (const span of this.spans) if (span.start <= instant && instant < span.end) return span;
    const at = Temporal.Instant.fromEpochMilliseconds(Math.floor(instant)).toZonedDateTimeISO(this.id);
    const span = {
      start: at.add({ nanoseconds: 1 }).getTimeZoneTransition('previous')?.epochMilliseconds ?? -Infinity,
      end: at.getTimeZoneTransition('next')?.epochMilliseconds ?? Infinity,
      offset: at.offsetNanoseconds / 1e6,
    };
    if (this.spans.unshift(span) > SPANS_KEPT) this.spans.pop();
    return span;
  }

  toWall(instant: number): number {
    return instant + this.spanAt(instant).offset;
  }

  /** The first instant, from `from` on, at which the clock shows `wall` or later. For a skipped time, the gap's end. */
  reaches(wall: number, from: number): number {
    let span = this.spanAt(from);
    while (wall - span.offset >= span.end) span = this.spanAt(span.end);
    return Math.max(wall - span.offset, span.start, from);
  }
}

export function processTimeZone(): string {
  const id = Temporal.Now.timeZoneId();
  // As with an empty TZ, which means UTC to `Date` and to the C library.
  return id === 'Etc/Unknown' ? 'UTC' : id;
}

/** An IANA name or a fixed offset, in any letter case; its usual spelling comes out. */
export const timeZoneField = z.string().transform((name, context) => {
  try {
    return Zone.of(name.trim()).id;
  } catch {
    return refuse(context, "must be a time zone such as 'Europe/Amsterdam', 'UTC' or '+05:30'");
  }
});
