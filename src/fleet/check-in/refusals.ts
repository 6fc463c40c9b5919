import { HttpStatus } from '@nestjs/common';
import { MINUTE, SECOND } from '../../common/duration.js';
import { HttpProblem } from '../../http/problem.filter.js';

export function unauthorized(detail: string): HttpProblem {
  return new HttpProblem(HttpStatus.UNAUTHORIZED, detail, { 'WWW-Authenticate': 'Bearer' });
}

export const wrongKey = () =>
  unauthorized('The key is wrong, revoked or retired. Send it as "Authorization: Bearer <key>".');

/** Refuses what goes beyond `perMinute` in this process. */
export class RateLimit {
  private minute = 0;
  private used = 0;

  constructor(
    private readonly perMinute: number,
    private readonly what: string,
  ) {}

  take(now: number): void {
    const minute = Math.floor(now / MINUTE);
    if (minute !== this.minute) [this.minute, this.used] = [minute, 0];
    if (++this.used <= this.perMinute) return;
    const headers = { 'Retry-After': String(Math.ceil(((minute + 1) * MINUTE - now) / SECOND)) };
    throw new HttpProblem(
      HttpStatus.TOO_MANY_REQUESTS,
      `The head takes ${this.perMinute} ${this.what} a minute.`,
      headers,
    );
  }
}
