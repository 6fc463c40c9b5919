import { HttpStatus } from '@nestjs/common';
import { MINUTE, SECOND } from '../../common/duration.js';
import { HttpProblem } from '../../http/problem.filter.js';

export function unauthorized(detail: string): HttpProblem {
  return new HttpProblem(HttpStatus.UNAUTHORIZED, detail, { 'WWW-Authenticate': 'Bearer' });
}

export const wrongKey = () =>
  unauthorized('The key is wrong, revoked or retired. Send it as "Authorization: Bearer <key>".');

/** Refuses what goes beyond `perMinute` for one caller in this process. */
export class RateLimit {
  private minute = 0;
  private readonly used = new Map<string, number>();

  constructor(
    private readonly perMinute: number,
    private readonly what: string,
  ) {}

  /** Throws if `caller` has used up this minute. */
  check(now: number, caller = ''): void {
    const minute = Math.floor(now / MINUTE);
    if (minute !== this.minute) this.used.clear();
    this.minute = minute;
    if ((this.used.get(caller) ?? 0) < this.perMinute) return;
    const headers = { 'Retry-After': String(Math.ceil(((minute + 1) * MINUTE - now) / SECOND)) };
    throw new HttpProblem(
      HttpStatus.TOO_MANY_REQUESTS,
      `The head takes ${this.perMinute} ${this.what} a minute.`,
      headers,
    );
  }

  /** Only for a caller that is known to exist, so that made-up keys take no memory. */
  count(caller = ''): void {
    this.used.set(caller, (this.used.get(caller) ?? 0) + 1);
  }
}
