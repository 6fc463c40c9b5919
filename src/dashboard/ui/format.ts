import { Zone } from '../../calendar/zone.js';
import { formatDuration, MINUTE, SECOND } from '../../common/duration.js';

const NUMBERS = new Intl.NumberFormat('en-US');

export const number = (value: number) => NUMBERS.format(value);

export function elapsed(ms: number): string {
  if (ms < SECOND) return `${Math.round(ms)}ms`;
  return ms < MINUTE ? `${Number((ms / SECOND).toFixed(1))}s` : formatDuration(ms, 2);
}

export function relative(at: number, now: number): string {
  const distance = Math.abs(at - now);
  if (distance < SECOND) return 'now';
  const words = formatDuration(distance - (distance % (distance < MINUTE ? SECOND : MINUTE)), 2);
  return at < now ? `${words} ago` : `in ${words}`;
}

/** `2027-03-01 08:00:00`, on that zone's clocks. */
export function wallTime(at: number, timeZone: string): string {
  return new Date(Zone.of(timeZone).toWall(at)).toISOString().replace('T', ' ').slice(0, -5);
}

export const timeOfDay = (at: number, timeZone: string) => wallTime(at, timeZone).slice(-8, -3);

/** `timed_out`, `install.down` and `pinnedVersion` as a person would write them. */
export function words(code: string): string {
  const text = code.replaceAll(/[._-]|(?=[A-Z])/g, ' ').toLowerCase();
  return text.charAt(0).toUpperCase() + text.slice(1);
}
