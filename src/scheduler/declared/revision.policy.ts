import { firstRun, nextRun } from '../../calendar/schedule.js';
import { Zone } from '../../calendar/zone.js';
import { orNull, scheduleOf } from '../work.js';
import type { StoredRecurring } from './recurring.store.js';

/** `row` under another schedule. Its next run is computed again, unless one is already due or being retried. */
export function withSchedule(row: StoredRecurring, text: string | null, siteZone: string): StoredRecurring {
  if (text === row.schedule) return row;
  const { now, running, nextRunAt, startedAt, finishedAt } = row;
  const owed = !running && nextRunAt !== null && (nextRunAt <= now || row.retrying);
  const schedule = scheduleOf({ schedule: text });
  if (owed || !schedule) return { ...row, schedule: text, nextRunAt: owed ? nextRunAt : null };

  const zone = Zone.of(schedule.timeZone ?? siteZone);
  const next =
    schedule.every !== undefined && startedAt !== null
      ? nextRun(schedule, startedAt, running ? now : (finishedAt ?? now), zone)
      : firstRun(schedule, now, zone);
  return { ...row, schedule: text, nextRunAt: orNull(next) };
}
