import { isDeepStrictEqual } from 'node:util';
import { HOUR, SECOND } from '../../common/duration.js';
import type { CheckIn, Report, ReportReply } from '../../protocol/messages.js';
import { addressKey, withoutSecrets } from '../members/address.js';
import { type Install, polls } from '../members/install.js';
import { hasReached } from '../releases/version.js';
import { isStillWanted } from './admission.policy.js';
import type { Ledger } from './ledger.js';
import { EXPIRY_MARGIN, type Order, REPORT_WITHIN } from './order.js';
import { endOrder, setVersion, wasReached } from './outcomes.policy.js';

const CLOSED: ReportReply = { open: false, expiresInSeconds: 0 };

/** Repeating a report changes nothing, and a reported outcome stands. */
export function applyReport(ledger: Ledger, install: Install, order: Order, report: Report): ReportReply {
  const { status, runner, version, log } = report;
  if (runner && order.runner && runner !== order.runner) return CLOSED;
  if (status !== 'running') {
    if (order.outcome === null || order.inferred) {
      order.pickedUpAt ??= order.closedAt ?? ledger.now;
      endOrder(ledger, order, { outcome: status, inferred: false, version, log });
    }
    return CLOSED;
  }

  if (order.outcome !== null) return CLOSED;
  if (order.pickedUpAt === null) {
    if (!isStillWanted(install, order, ledger)) {
      endOrder(ledger, order, { outcome: 'cancelled', inferred: true });
      return CLOSED;
    }
    order.pickedUpAt = ledger.now;
    order.deadlineAt = ledger.now + ledger.settings.orderTimeout;
    wasReached(install);
  }
  const lease = Math.min(REPORT_WITHIN, order.deadlineAt! - ledger.now);
  if (lease < SECOND) return CLOSED;
  order.runner ??= runner ?? null;
  Object.assign(order, { expiresAt: ledger.now + lease + EXPIRY_MARGIN, excused: false, log: log ?? order.log });
  return { open: true, expiresInSeconds: Math.floor(lease / SECOND) };
}

/** Returns whether the install itself checked in, and not a copy of it. */
export function applyCheckIn(ledger: Ledger, install: Install, { url, version, accepts }: CheckIn): boolean {
  if (addressKey(url) !== install.urlKey) {
    flagClone(ledger, install, url);
    return false;
  }
  if (!isDeepStrictEqual(accepts ?? null, install.accepts)) install.accepts = accepts ?? null;
  if (polls(install)) install.expectedAt = ledger.now;
  if (version !== install.version) {
    const last = ledger.orders.get(install.lastOrderId!);
    const undecided = last && (last.outcome === null || (last.inferred && last.outcome !== 'succeeded'));
    if (undecided && hasReached(version, last.version))
      endOrder(ledger, last, { outcome: 'succeeded', inferred: true });
    if (install.version !== null)
      ledger.note('install.version', install.id, `${install.name} checked in at ${version}`);
    setVersion(ledger, install, version);
  }
  return true;
}

/** A nudge that fails after the order was picked up has only lost its answer. */
export function applyNudgeFailure(ledger: Ledger, order: Order, error: string): void {
  if (order.outcome === null && order.pickedUpAt === null) {
    endOrder(ledger, order, { outcome: 'unreachable', inferred: true, log: error });
  }
}

function flagClone(ledger: Ledger, install: Install, given: string): void {
  const url = withoutSecrets(given);
  if (install.cloneUrl === null) {
    const title = `The key of ${install.name} was used from ${url}`;
    const advice = `It is enrolled at ${install.url}. If it has moved, accept the move; if this is a copy, rotate the key.`;
    ledger.alert('install.clone', install.id, `${title}\n${advice}`);
    ledger.note('install.cloned', install.id, title);
  }
  if (url !== install.cloneUrl || ledger.now - install.cloneSeenAt! > HOUR) {
    Object.assign(install, { cloneUrl: url, cloneSeenAt: ledger.now });
  }
}
