import type { Window } from '../../calendar/window.js';
import type { OrderKind } from '../../protocol/messages.js';
import type { OwnBackupPlan } from '../backups/backup.options.js';
import { RowShape } from '../row-shape.js';

export type InstallStatus = 'active' | 'suspended' | 'revoked';

/** What operators decide. Times are epoch milliseconds. */
export interface InstallSettings {
  id: string;
  name: string;
  url: string;
  urlKey: string;
  nudgeUrl: string | null;
  product: string;
  ring: string | null;
  server: string | null;
  timeZone: string | null;
  maintenanceWindow: Window | null;
  backups: OwnBackupPlan | false;
  /** Where its backup slot lies, from 0 up to 1. */
  backupPhase: number;
  /** When its backups were last switched on. */
  backupsSince: number;
  autoUpdate: boolean;
  probe: boolean;
  pinnedVersion: string | null;
  licenseExpiresAt: number | null;
  tags: string[];
  status: InstallStatus;
  enrolledAt: number;
}

/** What check-ins, reports and admission change. The migration says what each is for. */
export interface InstallProgress {
  id: string;
  version: string | null;
  versionKey: string | null;
  accepts: OrderKind[] | null;
  cloneUrl: string | null;
  cloneSeenAt: number | null;
  lastOrderId: string | null;
  declined: Record<string, 'rolled_back' | 'skipped'>;
  triedVersion: string | null;
  tries: number;
  updateRetryAt: number | null;
  misses: number;
  unreachableUntil: number | null;
  restingUntil: number | null;
  expectedAt: number | null;
  backupAfter: number;
  backupAskedAt: number | null;
  backupFailures: number;
  lastBackupAt: number | null;
  lastBackupMs: number | null;
  readyAt: number | null;
  waitingSince: number | null;
  urgent: boolean;
  behindServer: boolean;
  holdsRing: boolean;
}

export interface Install extends InstallSettings, InstallProgress {
  seq: number;
}

const INSTALL_SETTINGS = new RowShape<InstallSettings>({
  id: 'uuid',
  name: 'text',
  url: 'text',
  urlKey: 'text',
  nudgeUrl: 'text',
  product: 'text',
  ring: 'text',
  server: 'text',
  timeZone: 'text',
  maintenanceWindow: 'jsonb',
  backups: 'jsonb',
  backupPhase: 'float8',
  backupsSince: 'time',
  autoUpdate: 'boolean',
  probe: 'boolean',
  pinnedVersion: 'text',
  licenseExpiresAt: 'time',
  tags: 'text[]',
  status: 'text',
  enrolledAt: 'time',
});

export const INSTALL_PROGRESS = new RowShape<InstallProgress>({
  id: 'uuid',
  version: 'text',
  versionKey: 'text',
  accepts: 'jsonb',
  cloneUrl: 'text',
  cloneSeenAt: 'time',
  lastOrderId: 'uuid',
  declined: 'jsonb',
  triedVersion: 'text',
  tries: 'integer',
  updateRetryAt: 'time',
  misses: 'integer',
  unreachableUntil: 'time',
  restingUntil: 'time',
  expectedAt: 'time',
  backupAfter: 'time',
  backupAskedAt: 'time',
  backupFailures: 'integer',
  lastBackupAt: 'time',
  lastBackupMs: 'integer',
  readyAt: 'time',
  waitingSince: 'time',
  urgent: 'boolean',
  behindServer: 'boolean',
  holdsRing: 'boolean',
});

/** Every field that is written; `seq` is the database's own. */
export const WHOLE_INSTALL = new RowShape<Omit<Install, 'seq'>>({
  ...INSTALL_SETTINGS.types,
  ...INSTALL_PROGRESS.types,
});

export const INSTALL = new RowShape<Install>({ ...WHOLE_INSTALL.types, seq: 'bigint' });

/** Forgets the failures that hold an install back. */
export const CLEAN_SLATE = {
  triedVersion: null,
  tries: 0,
  updateRetryAt: null,
  misses: 0,
  unreachableUntil: null,
  restingUntil: null,
} satisfies Partial<InstallProgress>;

/** Whether it gets its orders by checking in: it has no nudge URL, or its last order never reached it. */
export function polls({ nudgeUrl, unreachableUntil }: Pick<Install, 'nudgeUrl' | 'unreachableUntil'>): boolean {
  return nudgeUrl === null || unreachableUntil !== null;
}
