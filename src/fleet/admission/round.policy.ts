import { randomUUID } from 'node:crypto';
import { formatDuration, MINUTE, SECOND } from '../../common/duration.js';
import type { CheckIn, Report, ReportReply } from '../../protocol/messages.js';
import { needsBackupFirst } from '../backups/backup.policy.js';
import { LONGEST_CHECK_IN_GAP, phaseOf, pollWait } from '../check-in/pace.policy.js';
import { type Install, polls } from '../members/install.js';
import { DOWNTIME, STALE_HEARTBEAT_MINUTES_FLEET_HEAD } from '../monitoring/head.js';
import { byTurn, type Decision, decide, isExpected, isStillWanted, placeOf } from './admission.policy.js';
import type { Ledger } from './ledger.js';
import { applyCheckIn, applyNudgeFailure, applyReport } from './messages.policy.js';
import { EXPIRY_MARGIN, type Order, PICK_UP_WITHIN, REPORT_WITHIN } from './order.js';
import { endOrder } from './outcomes.policy.js';

/** Why a round runs. A review looks at every holder of a slot; its `depth` counts the rounds that it carries on from. */
export type Cause =
  | { type: 'check-in'; installId: string; checkIn: CheckIn; polls: boolean }
  | { type: 'report'; keyHash: Buffer; orderId: string | undefined; report: Report }
  | { type: 'nudge-failed'; installId: string; orderId: string; error: string }
  | { type: 'review'; installIds?: string[]; depth?: number };

export type Answer = ReportReply | 'unknown-key' | 'unknown-order' | undefined;

export interface RoundResult {
  /** One for each cause. */
  answers: Answer[];
  /** Another round could do more at once. */
  unfinished: boolean;
}

/** Applies what has happened, ends what has expired, and fills the free slots. */
export function playRound(ledger: Ledger, causes: Cause[]): RoundResult {
  const present = new Set<Install>();
  const horizon = ledger.snapshot.installs.find(({ id }) => id === ledger.snapshot.horizon);
  excuseDowntime(ledger);
  const answers = causes.map((cause) => apply(ledger, cause, present));
  expire(ledger);

  const line = [...ledger.installs.values()].filter((install) => place(ledger, install) <= ledger.now).sort(byTurn);
  for (const install of line) {
    // Installs that were not read may come before one that is here only because it sent something.
    if (!ledger.hasRoom || (horizon && byTurn(install, horizon) > 0)) break;
    const decision = decide(install, ledger);
    if (decision.mayGo) openOrder(ledger, install, decision, present.has(install));
  }
  for (const install of present) if (polls(install)) expectBack(ledger, install);
  for (const install of new Set([...line, ...present])) place(ledger, install);

  const movedOn = ({ id, behindServer }: Install) => behindServer && !ledger.installs.get(id)!.behindServer;
  const mayFindMore = horizon !== undefined || ledger.snapshot.installs.some(movedOn);
  const halted = ledger.revised.values().some(({ state }) => state === 'halted');
  return { answers, unfinished: halted || (ledger.hasRoom && mayFindMore && ledger.changedInstalls.length > 0) };
}

function apply(ledger: Ledger, cause: Cause, present: Set<Install>): Answer {
  if (cause.type === 'report') {
    const install = ledger.installs.get(ledger.snapshot.callers[cause.keyHash.toString('hex')]!);
    const order = ledger.orders.get(cause.orderId!);
    if (!install) return 'unknown-key';
    return order?.installId === install.id ? applyReport(ledger, install, order, cause.report) : 'unknown-order';
  }
  // Either may have been removed meanwhile.
  if (cause.type === 'check-in') {
    const install = ledger.installs.get(cause.installId);
    if (install && applyCheckIn(ledger, install, cause.checkIn)) present.add(install);
  } else if (cause.type === 'nudge-failed') {
    const order = ledger.orders.get(cause.orderId);
    if (order) applyNudgeFailure(ledger, order, cause.error);
  }
  return undefined;
}

/** No member could report while no head was up, so each open order gets its time again. */
function excuseDowntime(ledger: Ledger): void {
  const { now, snapshot } = ledger;
  const gap = now - (snapshot.activeAt ?? now);
  if (gap <= DOWNTIME) return;
  for (const order of ledger.open.filter(({ excused }) => !excused)) {
    order.excused = true;
    order.expiresAt = now + (order.pickedUpAt === null ? PICK_UP_WITHIN : REPORT_WITHIN + EXPIRY_MARGIN);
    if (order.deadlineAt !== null) order.deadlineAt += gap;
  }
  if (gap <= STALE_HEARTBEAT_MINUTES_FLEET_HEAD * MINUTE) return;
  ledger.resumed = true;
  const title = `The head was down for ${formatDuration(gap, 2)}`;
  const detail = `Installs have ${formatDuration(LONGEST_CHECK_IN_GAP)} to return before any is reported silent or overdue.`;
  ledger.note('head.resumed', null, title);
  if (!snapshot.knownStale) ledger.alert('head.outage', '', `${title}\n${detail}`);
}

function expire(ledger: Ledger): void {
  for (const order of ledger.open) {
    const install = ledger.installs.get(order.installId);
    if (!install) continue;
    if (order.pickedUpAt === null && !isStillWanted(install, order, ledger)) {
      endOrder(ledger, order, { outcome: 'cancelled', inferred: true });
    } else if (order.expiresAt <= ledger.now) {
      const overran = order.deadlineAt !== null && order.deadlineAt <= order.expiresAt;
      const outcome = order.pickedUpAt === null ? 'not_picked_up' : overran ? 'timed_out' : 'silent';
      endOrder(ledger, order, { outcome, inferred: true });
    }
  }
}

function place(ledger: Ledger, install: Install): number {
  return Object.assign(install, placeOf(install, decide(install, ledger), ledger.now)).readyAt ?? Infinity;
}

function openOrder(ledger: Ledger, install: Install, { wants, update }: Decision, isPresent: boolean): void {
  const release = wants === 'update' ? update.release : undefined;
  const order: Order = {
    id: randomUUID(),
    installId: install.id,
    kind: wants!,
    releaseId: release?.id ?? null,
    version: release?.version ?? null,
    fromVersion: install.version,
    backupFirst: release !== undefined && needsBackupFirst(install, ledger),
    server: install.server,
    createdAt: ledger.now,
    nudge: isPresent || (polls(install) && isExpected(install, ledger.now)) ? null : 'pending',
    runner: null,
    pickedUpAt: null,
    expiresAt: ledger.now + PICK_UP_WITHIN,
    deadlineAt: null,
    excused: false,
    outcome: null,
    inferred: false,
    closedAt: null,
    log: null,
  };
  Object.assign(install, { lastOrderId: order.id, expectedAt: null });
  ledger.open.push(order);
  ledger.opened.push(order);
}

/** An install that is in line, or at work, is told to poll; the nearer its turn, the sooner. */
function expectBack(ledger: Ledger, install: Install): void {
  const atWork = ledger.open.some(({ installId }) => installId === install.id);
  const wait = atWork
    ? 30 * SECOND
    : pollWait(ledger.snapshot.ahead[install.id] ?? 0, ledger.runCap, phaseOf(install.id));
  install.expectedAt = atWork || install.waitingSince !== null ? ledger.now + Math.round(wait) : null;
}
