import { HOUR, MINUTE, SECOND } from '../../common/duration.js';

const CHECK_IN_EVERY = 6 * HOUR;
const SHORTEST_WAIT = 15 * SECOND;
const LONGEST_POLL = 15 * MINUTE;
/** A healthy install checks in at least this often, retries included. */
export const LONGEST_CHECK_IN_GAP = 1.5 * CHECK_IN_EVERY + HOUR;

/**
 * The wait until an install's own point in the period, so that installs which return together part again at once.
 * It is from half a period to one and a half.
 */
export function regularWait(phase: number, now: number): number {
  const wait = CHECK_IN_EVERY - ((now - phase * CHECK_IN_EVERY) % CHECK_IN_EVERY);
  return wait < CHECK_IN_EVERY / 2 ? wait + CHECK_IN_EVERY : wait;
}

/** The wait of an install that cannot be nudged, and whose next window or slot is at `readyAt`. */
export function waitUntilReady(readyAt: number | null, phase: number, now: number): number {
  const aimed = Math.max(SHORTEST_WAIT, (readyAt ?? Infinity) - now + phase * SHORTEST_WAIT);
  return Math.min(aimed, regularWait(phase, now));
}

/** The wait of an install that is in line behind `ahead` others. */
export function pollWait(ahead: number, runCap: number, phase: number): number {
  return Math.min(LONGEST_POLL, SHORTEST_WAIT * (1 + Math.floor(ahead / runCap))) * (1 + phase / 4);
}

/** How far back in line it still matters how far back one is. */
export const FURTHEST_COUNTED = 2000;

/** A number from 0 up to 1 that is an install's own. */
export function phaseOf(id: string): number {
  return Number.parseInt(id.slice(0, 8), 16) / 2 ** 32;
}
