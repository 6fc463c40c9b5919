import { startOfDay } from '../../calendar/schedule.js';
import { Zone } from '../../calendar/zone.js';
import { DAY, SECOND } from '../../common/duration.js';
import type { Install } from '../members/install.js';
import type { OwnBackupPlan } from './backup.options.js';

export interface BackupPlan {
  every: number;
  /** The window's start, in milliseconds since local midnight, and its length. */
  from: number;
  length: number;
  timeZone: string;
}

/** Steps of an irrational size fill a circle evenly however many are taken, and no earlier one has to move. */
const FLEET_STEP = (Math.sqrt(5) - 1) / 2;
const SERVER_STEP = Math.SQRT2 - 1;

/** The phase of the fleet's `dealt`th slot. */
export function fleetPhase(dealt: number): number {
  return (dealt * FLEET_STEP) % 1;
}

/** The phase of the next install on a server, after the newest one there. */
export function neighbourPhase(previous: number): number {
  return (previous + SERVER_STEP) % 1;
}

/** A window of an install's own is in its own zone; the fleet's window is in the fleet's. */
export function backupPlan(
  own: OwnBackupPlan,
  ownZone: string | null,
  fleet: OwnBackupPlan,
  siteZone: string,
): BackupPlan {
  const [from, to] = own.window ?? fleet.window ?? [0, 0];
  return {
    every: own.every ?? fleet.every ?? DAY,
    from,
    length: to > from ? to - from : to + DAY - from,
    timeZone: own.timeZone ?? (own.window && ownZone) ?? fleet.timeZone ?? siteZone,
  };
}

/** The longest regular wait between two slots. */
export function longestGap({ every, length }: BackupPlan): number {
  return every >= DAY ? every : DAY - Math.max(0, Math.floor(length / every) - 1) * every;
}

/** The first slot later than `after`. */
export function nextSlot(plan: BackupPlan, phase: number, after: number): number {
  const zone = Zone.of(plan.timeZone);
  const days = Math.max(1, plan.every / DAY);
  const offset = Math.floor((((phase * days) % 1) * Math.min(plan.every, plan.length)) / SECOND) * SECOND;
  // Yesterday's window may reach into today.
  for (let day = startOfDay(zone.toWall(after)) - DAY; ; day += DAY) {
    if ((day / DAY) % days !== Math.floor(phase * days)) continue;
    const first = day + plan.from + offset;
    const passed = Math.max(0, Math.floor((zone.toWall(after) - first) / plan.every));
    for (let wall = first + passed * plan.every; wall < day + plan.from + plan.length; wall += plan.every) {
      // From well before, so that a time which the autumn change repeats has one slot.
      const slot = zone.reaches(wall, wall - DAY);
      if (slot > after) return slot;
    }
  }
}

/** When its next backup is due. A missed slot stays due, once. */
export function backupDueAt(
  install: Pick<Install, 'backupAskedAt' | 'backupPhase' | 'backupAfter'>,
  plan: BackupPlan,
): number {
  return install.backupAskedAt ?? nextSlot(plan, install.backupPhase, install.backupAfter);
}
