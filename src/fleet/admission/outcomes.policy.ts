import { backoff, withJitter } from '../../common/backoff.js';
import { HOUR, MINUTE } from '../../common/duration.js';
import { count, storableText } from '../../common/text.js';
import type { Install } from '../members/install.js';
import { releaseName } from '../releases/release.js';
import { MOST_TRIES } from '../releases/update.policy.js';
import { hasReached, versionKey } from '../releases/version.js';
import type { Ledger } from './ledger.js';
import type { Order, OrderOutcome } from './order.js';

const MISS_BACKOFF = { first: MINUTE, max: 6 * HOUR };
const RETRY_AFTER = 15 * MINUTE;
const BACKUP_RETRIES = 3;
const LOG_IN_ALERT = 1000;

const FAILURES: Partial<Record<OrderOutcome, string>> = {
  failed: 'failed',
  rolled_back: 'was rolled back',
  silent: 'went silent',
  timed_out: 'ran out of time',
};

export interface Ending {
  outcome: OrderOutcome;
  inferred: boolean;
  log?: string | undefined;
  /** What the install says that it runs now. */
  version?: string | undefined;
}

/** Ends an order, or corrects an outcome that was only inferred, and draws the consequences for its install. */
export function endOrder(ledger: Ledger, order: Order, ending: Ending): void {
  const install = ledger.installs.get(order.installId)!;
  const { outcome, inferred } = ending;
  const earlier = order.outcome;
  Object.assign(order, { outcome, inferred, closedAt: order.closedAt ?? ledger.now, log: ending.log ?? order.log });
  ledger.open = ledger.open.filter((open) => open !== order);

  if (outcome === 'unreachable' || outcome === 'not_picked_up') {
    const until = ledger.now + withJitter(backoff(++install.misses, MISS_BACKOFF.first, MISS_BACKOFF.max));
    install[outcome === 'unreachable' ? 'unreachableUntil' : 'restingUntil'] = until;
  } else if (outcome !== 'cancelled') {
    if (outcome === 'succeeded' || !inferred) wasReached(install);
    const counted = earlier === 'succeeded' || (earlier !== null && earlier in FAILURES);
    if (order.kind === 'backup') afterBackup(ledger, install, order, counted);
    else afterUpdate(ledger, install, order, ending.version, counted);
  }
}

export function wasReached(install: Install): void {
  Object.assign(install, { misses: 0, unreachableUntil: null, restingUntil: null });
}

export function setVersion(ledger: Ledger, install: Install, version: string | null): void {
  Object.assign(install, { version, versionKey: version && versionKey(version) });
  if (hasReached(version, install.triedVersion)) ledger.alert('update.failed', install.id, null);
}

function afterBackup(ledger: Ledger, install: Install, order: Order, counted: boolean): void {
  const closedAt = order.closedAt!;
  if ((install.lastBackupAt ?? 0) > closedAt) return;
  if (order.outcome === 'succeeded') {
    const lastBackupMs = Math.min(closedAt - order.createdAt, 2 ** 31 - 1);
    Object.assign(install, { lastBackupAt: closedAt, lastBackupMs, backupAfter: ledger.now });
    Object.assign(install, { backupAskedAt: null, backupFailures: 0 });
    ledger.alert('backup.failed', install.id, null);
    ledger.alert('backup.overdue', install.id, null);
  } else if (!counted) {
    ledger.alert('backup.failed', install.id, failure(`The backup of ${install.name}`, order));
    if (++install.backupFailures <= BACKUP_RETRIES) install.backupAskedAt = ledger.now + RETRY_AFTER;
    else Object.assign(install, { backupAskedAt: null, backupFailures: 0, backupAfter: ledger.now });
  }
}

function afterUpdate(ledger: Ledger, install: Install, order: Order, reported: string | undefined, counted: boolean) {
  const target = order.version!;
  const isLatest = install.lastOrderId === order.id;
  // A late word on an earlier attempt says nothing about an install that has since arrived.
  if (!isLatest && hasReached(install.version, target)) return;
  // A success counts too, so that an install which reports it and comes back unchanged is parked in the end.
  if (!counted) install.tries = (install.triedVersion === target ? install.tries : 0) + 1;
  install.triedVersion = target;
  const release = ledger.release(order.releaseId)!;

  if (order.outcome === 'succeeded') {
    if (!hasReached(install.version, target)) setVersion(ledger, install, reported ?? target);
    install.updateRetryAt = null;
    if (counted && install.tries <= 1 && release.failed.includes(install.id)) {
      ledger.revise(release, { failed: release.failed.filter((id) => id !== install.id) });
    }
    return;
  }

  if (order.outcome === 'rolled_back') install.declined = { ...install.declined, [release.versionKey]: 'rolled_back' };
  const version = reported ?? (order.outcome === 'rolled_back' ? order.fromVersion : install.version);
  if (isLatest) setVersion(ledger, install, version);
  install.updateRetryAt = ledger.now + RETRY_AFTER * 2 ** Math.max(0, install.tries - 1);
  ledger.alert('update.failed', install.id, failure(`The update of ${install.name} to ${target}`, order));
  if (install.tries === MOST_TRIES && !counted) {
    ledger.note('install.parked', install.id, `${install.name} failed ${target} ${MOST_TRIES} times`);
  }

  const { haltAfter } = ledger.settings;
  if (haltAfter === false || release.state !== 'active' || release.failed.includes(install.id)) return;
  const failed = [...release.failed, install.id];
  ledger.revise(release, { failed, state: failed.length >= haltAfter ? 'halted' : 'active' });
  if (failed.length < haltAfter) return;
  const message = `The rollout of ${releaseName(release)} halted after ${count(failed.length, 'install')} failed it`;
  ledger.alert('rollout.halted', release.id, `${message}\nRead the ladder, then resume or recall it.`);
  ledger.note('release.halted', null, message);
}

function failure(what: string, { outcome, log }: Order): string {
  const title = `${what} ${FAILURES[outcome!]}`;
  return log ? `${title}\n${storableText(log.slice(-LOG_IN_ALERT), LOG_IN_ALERT)}` : title;
}
