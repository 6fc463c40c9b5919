import { DAY, formatDuration, MINUTE } from '../../common/duration.js';
import type { Situation } from '../admission/gate.js';
import { planOf } from './backup.policy.js';
import type { BackupGroup, MeasuredGroup } from './backup.store.js';
import { nextSlot } from './slots.policy.js';

const BUCKET = 15 * MINUTE;

export interface SlotBucket {
  from: Date;
  backups: number;
}

/** Why the caps and the measured durations cannot fit the windows, or `null` if they can. */
export function capacityWarning(groups: MeasuredGroup[], situation: Situation): string | null {
  const loads = groups.map((group) => {
    const { every, length } = planOf(group, situation);
    const cap = group.server === null ? situation.runCap : Math.min(situation.runCap, situation.settings.serverCap);
    const available = every >= DAY ? (every / DAY) * length : Math.min(every, length);
    const needed = Math.ceil(group.installs / cap) * group.meanMs;
    return { ...group, cap, available, needed };
  });
  const [worst] = loads.toSorted((a, b) => b.needed / b.available - a.needed / a.available);
  if (!worst || worst.needed <= worst.available) return null;
  const { installs, server, meanMs, cap, needed, available } = worst;
  return (
    `${installs} backups${server === null ? '' : ` on server "${server}"`} of about ${formatDuration(meanMs, 2)} each need ` +
    `${formatDuration(needed, 2)} at ${cap} at a time, and have ${formatDuration(available, 2)}. ` +
    `Raise ${server === null ? 'runCap' : 'serverCap'}, widen the window, or back up less often.`
  );
}

/** How many backups are planned in each quarter of an hour, for a day from the present one. */
export function slotsOfDay(groups: (BackupGroup & { phase: number })[], situation: Situation): SlotBucket[] {
  const start = situation.now - (situation.now % BUCKET);
  const counts = Array.from({ length: DAY / BUCKET }, () => 0);
  for (const group of groups) {
    const plan = planOf(group, situation);
    // Slots that are closer together than a bucket are counted a bucket at a time.
    const stride = Math.ceil(BUCKET / plan.every);
    let slot = nextSlot(plan, group.phase, start - 1);
    while (slot < start + DAY) {
      counts[Math.floor((slot - start) / BUCKET)]! += group.installs * stride;
      slot = nextSlot(plan, group.phase, slot + (stride - 1) * plan.every);
    }
  }
  return counts.map((backups, index) => ({ from: new Date(start + index * BUCKET), backups }));
}
