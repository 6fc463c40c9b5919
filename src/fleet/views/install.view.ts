import { DAY, formatDuration } from '../../common/duration.js';
import type { Facts, LicenseStatus, OrderKind } from '../../protocol/messages.js';
import type { Situation } from '../admission/gate.js';
import { backupProspect } from '../backups/backup.policy.js';
import type { BackupPlan } from '../backups/slots.policy.js';
import type { Install } from '../members/install.js';
import { licenseStatus } from '../members/license.policy.js';
import type { AlertKind } from '../monitoring/alert.js';
import { ringIndex, ringsOf } from '../releases/rings.policy.js';
import { toDate } from '../row-shape.js';
import { formatWindow } from '../time-window.js';

/** As the `backups` option takes it. */
export interface PlanInfo {
  every?: string | undefined;
  window?: string | undefined;
  timeZone?: string | undefined;
}

type AsStored =
  | 'id'
  | 'name'
  | 'url'
  | 'nudgeUrl'
  | 'product'
  | 'server'
  | 'timeZone'
  | 'autoUpdate'
  | 'probe'
  | 'pinnedVersion'
  | 'tags'
  | 'status'
  | 'version'
  | 'accepts'
  | 'cloneUrl';

/** Its settings are in the form that `edit()` takes. */
export interface InstallInfo extends Pick<Install, AsStored> {
  /** As set. `effectiveRing` is the one that it is in. */
  ring: string | null;
  effectiveRing: string;
  maintenanceWindow: string | null;
  backups: boolean | PlanInfo;
  licenseExpiresAt: Date | null;
  license: LicenseStatus;
  enrolledAt: Date;
  lastSeenAt: Date | null;
  facts: Facts;
  lastBackupAt: Date | null;
  nextBackupAt: Date | null;
  /** `null` before its first probe. */
  health: {
    up: boolean;
    probedAt: Date;
    downSince: Date | null;
    error: string | null;
    certificateExpiresAt: Date | null;
  } | null;
  /** The order for which it holds a slot. */
  order: { id: string; kind: OrderKind; version: string | null; running: boolean } | null;
  alerts: AlertKind[];
}

export interface InstallRow extends Install {
  seenAt: Date | null;
  facts: string | null;
  probedAt: Date | null;
  downSince: Date | null;
  error: string | null;
  certificateExpiresAt: Date | null;
  alerts: AlertKind[];
}

export function describePlan({ every, from, length, timeZone }: BackupPlan): PlanInfo {
  const window = length < DAY ? formatWindow({ between: [from, (from + length) % DAY] }) : undefined;
  return { every: formatDuration(every), window, timeZone };
}

export function installInfo(row: InstallRow, situation: Situation): InstallInfo {
  const { id, name, url, nudgeUrl, product, ring, server, timeZone, autoUpdate, probe, pinnedVersion, tags, status } =
    row;
  const { version, accepts, cloneUrl, probedAt, downSince, error, certificateExpiresAt, alerts } = row;
  const rings = ringsOf(situation.settings, product);
  const order = situation.open.find(({ installId }) => installId === id);
  const { dueAt } = backupProspect(row, situation);
  return {
    id,
    name,
    url,
    nudgeUrl,
    product,
    status,
    version,
    ring,
    effectiveRing: rings[ringIndex(rings, ring)]!.name,
    server,
    timeZone,
    maintenanceWindow: row.maintenanceWindow && formatWindow(row.maintenanceWindow),
    backups: ownPlan(row),
    autoUpdate,
    probe,
    pinnedVersion,
    tags,
    licenseExpiresAt: toDate(row.licenseExpiresAt),
    license: licenseStatus(row, situation.settings.licenseGrace, situation.now),
    enrolledAt: new Date(row.enrolledAt),
    lastSeenAt: row.seenAt,
    accepts,
    facts: JSON.parse(row.facts ?? '{}') as Facts,
    cloneUrl,
    lastBackupAt: toDate(row.lastBackupAt),
    nextBackupAt: dueAt === Infinity ? null : new Date(dueAt),
    health: probedAt && { up: downSince === null, probedAt, downSince, error, certificateExpiresAt },
    order: order
      ? { id: order.id, kind: order.kind, version: order.version, running: order.pickedUpAt !== null }
      : null,
    alerts,
  };
}

function ownPlan({ backups }: Install): boolean | PlanInfo {
  if (!backups || Object.keys(backups).length === 0) return Boolean(backups);
  const { every, window, timeZone } = backups;
  return {
    every: every ? formatDuration(every) : undefined,
    window: window && formatWindow({ between: window }),
    timeZone,
  };
}
