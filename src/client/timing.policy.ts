import { backoff, withJitter } from '../common/backoff.js';
import { DAY, HOUR, MINUTE, SECOND } from '../common/duration.js';

/** Check-ins that nudges may cause at once, and how long each takes to be earned back. */
const NUDGE_BURST = 5;
const NUDGE_REFILL = 5 * SECOND;

/** The wait that the head asked for, within what keeps a member neither spinning nor lost. */
export function toldWait(checkInAfterSeconds: number): number {
  return Math.min(Math.max(checkInAfterSeconds * SECOND, SECOND), DAY);
}

/** The wait after `failures` failed contacts in a row. It is random at every size, so installs drift apart. */
export function retryWait(failures: number, retryAfter = 0): number {
  return Math.min(retryAfter, HOUR) + withJitter(backoff(failures, 2 * SECOND, 30 * MINUTE));
}

/** How long after a `running` report to send the next, so that two can be lost before the order's time runs out. */
export function renewalWait(timeLeft: number): number {
  return Math.min(Math.max(timeLeft / 3, 100), MINUTE);
}

/** A token bucket, kept as the instant at which it will be full again. */
export const nudgeBucket = {
  wait: (fullAt: number, now: number) => Math.max(0, fullAt - now - (NUDGE_BURST - 1) * NUDGE_REFILL),
  spend: (fullAt: number, now: number) => Math.max(fullAt, now) + NUDGE_REFILL,
};
