import { formatDuration } from '../../common/duration.js';
import { type Gate, gate, type Situation } from '../admission/gate.js';
import type { Install } from '../members/install.js';
import { backupDueAt, type BackupPlan, backupPlan } from './slots.policy.js';

export interface BackupProspect {
  gates: Gate[];
  dueAt: number;
}

type Planned = Pick<Install, 'backups' | 'timeZone'>;

export function planOf(install: Planned, { settings, siteZone }: Pick<Situation, 'settings' | 'siteZone'>): BackupPlan {
  return backupPlan(install.backups || {}, install.timeZone, settings.backups, siteZone);
}

export function takesBackups({ accepts }: Pick<Install, 'accepts'>): boolean {
  return accepts?.includes('backup') ?? true;
}

/** When an install's next backup is due, and what stands in the way. One that an operator asks for needs no plan. */
export function backupProspect(install: Install, situation: Situation): BackupProspect {
  const on = install.backups !== false || install.backupAskedAt !== null;
  const accepts = takesBackups(install);
  const gates = [
    gate('backups', on, () => `Backups are ${on ? 'on' : 'off'} for it.`),
    gate('accepts', accepts, () => `It ${accepts ? 'accepts' : 'has no handler for'} backups.`),
  ];
  if (!on) return { gates, dueAt: Infinity };
  const dueAt = backupDueAt(install, planOf(install, situation));
  const wait = dueAt - situation.now;
  const what = install.backupFailures > 0 ? 'The retry of its failed backup' : 'Its next backup';
  const says = () => `${what} ${wait > 0 ? 'is due in' : 'has been due for'} ${formatDuration(wait, 2)}.`;
  return { gates: [...gates, gate('slot', wait <= 0, says, dueAt)], dueAt };
}

export function needsBackupFirst(install: Install, { settings, now }: Situation): boolean {
  const age = now - (install.lastBackupAt ?? -Infinity);
  return install.backups !== false && takesBackups(install) && age > settings.backupFirstAfter;
}
