/** Each kind of alert, with what is said when it clears. `null` clears it without a word. */
export const RECOVERIES = {
  'head.stale': 'The head is ticking again',
  'head.outage': null,
  'install.down': 'is no longer down',
  'install.silent': 'is no longer silent',
  'install.clone': 'is no longer flagged as cloned',
  'backup.failed': 'no longer has a failed backup',
  'backup.overdue': 'no longer has an overdue backup',
  'backup.capacity': 'Backups fit their window again',
  'update.failed': 'no longer has a failed update',
  'rollout.halted': 'is no longer halted',
  'rollout.stalled': 'is no longer stalled',
  'certificate.expiring': 'no longer has an expiring certificate',
  'license.expiring': 'no longer has an expiring licence',
  'key.unused': 'no longer has an unused new key',
} as const;

export type AlertKind = keyof typeof RECOVERIES;

export const ALERT_KINDS = Object.keys(RECOVERIES) as [AlertKind, ...AlertKind[]];

/** Opens an alert, unless it is open, or with no message clears it. */
export interface AlertChange {
  kind: AlertKind;
  /** An install's id, a release's, or `''` for the head. */
  subject: string;
  /** A line, which a detail may follow on further lines. */
  message: string | null;
}

export interface Alert {
  id: number;
  kind: AlertKind;
  installId: string | null;
  /** The name of the install or release that it concerns. */
  name: string | null;
  message: string;
  openedAt: Date;
  clearedAt: Date | null;
}
