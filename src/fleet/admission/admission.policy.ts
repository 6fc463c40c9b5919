import { MINUTE, SECOND } from '../../common/duration.js';
import { count } from '../../common/text.js';
import type { OrderKind } from '../../protocol/messages.js';
import { type BackupProspect, backupProspect } from '../backups/backup.policy.js';
import { LONGEST_CHECK_IN_GAP } from '../check-in/pace.policy.js';
import type { Install } from '../members/install.js';
import { type UpdateProspect, updateProspect } from '../releases/update.policy.js';
import { allOpen, type Gate, gate, type GateName, opensAt, type Situation } from './gate.js';
import type { Order } from './order.js';

/** A slot is held for an install that polls from this long before it is expected, and up to this long after. */
const HOLD = { before: MINUTE, after: 30 * SECOND };

export interface Decision {
  update: UpdateProspect;
  backup: BackupProspect;
  /** Gates for any kind of order that concern the install. */
  own: Gate[];
  /** Gates that open as other orders end. */
  capacity: Gate[];
  /** The order that it is due, whether or not it can be reached and there is room. */
  wants: OrderKind | undefined;
  mayGo: boolean;
}

/** Whether an install may get an order now and, if not, why. Admission and `explain()` both ask here. */
export function decide(install: Install, situation: Situation): Decision {
  const update = updateProspect(install, situation);
  const backup = backupProspect(install, situation);
  const own = ownGates(install, situation);
  const capacity = capacityGates(install, situation);
  let wants: OrderKind | undefined;
  if (allOpen(update.gates)) wants = 'update';
  if (allOpen(backup.gates) && !(wants && update.critical)) wants = 'backup';
  return { update, backup, own, capacity, wants, mayGo: wants !== undefined && allOpen(own) && allOpen(capacity) };
}

/** Whether it is polling, and due back in a moment. */
export function isExpected({ expectedAt }: Install, now: number): boolean {
  return expectedAt !== null && expectedAt - HOLD.before <= now && now <= expectedAt + HOLD.after;
}

function ownGates(install: Install, { now, open }: Situation): Gate[] {
  const { status, restingUntil } = install;
  const order = open.find(({ installId }) => installId === install.id);
  const gates = [
    gate('status', status === 'active', () => (status === 'revoked' ? 'Its key is revoked.' : `It is ${status}.`)),
    gate('open-order', !order, () =>
      order
        ? `It has an open ${order.kind} order, which it has ${order.pickedUpAt === null ? 'not yet ' : ''}picked up.`
        : 'It has no open order.',
    ),
    reachable(install, now),
  ];
  if (restingUntil !== null && restingUntil > now) {
    gates.push(gate('backoff', false, () => 'It did not carry out its last order, so it is backed off.', restingUntil));
  }
  return gates;
}

function reachable(install: Install, now: number): Gate {
  const { nudgeUrl, unreachableUntil, expectedAt, misses } = install;
  if (isExpected(install, now)) return gate('reachable', true, () => 'It is polling for its turn.');
  const nudgeAt = nudgeUrl === null ? Infinity : (unreachableUntil ?? now);
  const pollAt = expectedAt !== null && expectedAt > now ? expectedAt - HOLD.before : Infinity;
  const says = () => {
    if (nudgeUrl === null) return 'It cannot be nudged, so it gets its order when it checks in.';
    return nudgeAt <= now
      ? 'It can be nudged.'
      : `Its last nudge failed (${misses} missed in a row), so it is backed off.`;
  };
  return gate('reachable', nudgeAt <= now, says, Math.min(nudgeAt, pollAt));
}

function capacityGates({ id, server }: Install, { disabled, open, runCap, settings }: Situation): Gate[] {
  const gates = [gate('mode', !disabled, () => `The scheduler's mode is ${disabled ? '' : 'not '}disabled.`)];
  const others = open.filter(({ installId }) => installId !== id);
  if (server !== null) {
    const busy = others.filter((order) => order.server === server).length;
    const says = () => `Others use ${busy} of ${count(settings.serverCap, 'slot')} on its server, "${server}".`;
    gates.push(gate('server-cap', busy < settings.serverCap, says));
  }
  const says = () => `Others use ${others.length} of the fleet's ${count(runCap, 'slot')}.`;
  return [...gates, gate('run-cap', others.length < runCap, says)];
}

export type Place = Pick<Install, 'readyAt' | 'waitingSince' | 'urgent' | 'behindServer' | 'holdsRing'>;

const TRANSIENT = new Set(['window', 'backoff']);

/** Where a decision puts an install in line, so that admission need look at nobody who cannot go. */
export function placeOf(install: Install, decision: Decision, now: number): Place {
  const { update, backup, own, capacity, wants } = decision;
  const closed = (name: string) => [...own, ...capacity].some((each) => each.name === name && each.opensAt > -Infinity);
  const inLine = wants !== undefined && !closed('status') && !closed('open-order') && !closed('backoff');
  // It keeps its seniority while it cannot be reached, or it would start from the back at every poll.
  const waitingSince = inLine ? (install.waitingSince ?? Math.min(now, install.readyAt ?? now)) : null;

  const expectsUpdate = !closed('status') && update.gates.every((each) => each.opensAt < 0 || TRANSIENT.has(each.name));
  const lastHope = Math.max(waitingSince ?? Infinity, install.expectedAt ?? 0);
  const givenUpAt = closed('reachable') ? lastHope + LONGEST_CHECK_IN_GAP : Infinity;
  const holdsRing = expectsUpdate && install.misses === 0 && now < givenUpAt;

  if (inLine && allOpen(own)) {
    const urgent = wants === 'update' && update.critical;
    return { readyAt: waitingSince, waitingSince, urgent, behindServer: closed('server-cap'), holdsRing };
  }
  // A ring whose bake has ended opens when the rollout says so, and that wakes the install.
  const updateAt = update.gates.some((each) => each.name === 'ring' && each.opensAt > 0)
    ? Infinity
    : opensAt(update.gates);
  const dueAt = Math.min(updateAt, opensAt(backup.gates));
  const blockedUntil = opensAt(own.filter(({ name }) => wants || name !== 'reachable'));
  const readyAt = Math.min(Math.max(dueAt, blockedUntil), holdsRing ? givenUpAt : Infinity);
  const urgent = update.critical && expectsUpdate;
  return {
    readyAt: readyAt === Infinity ? null : Math.ceil(readyAt),
    waitingSince,
    urgent,
    behindServer: false,
    holdsRing,
  };
}

/** Critical updates first, then by how long each has waited. */
export function byTurn(a: Pick<Install, 'urgent' | 'readyAt' | 'seq'>, b: typeof a): number {
  return Number(b.urgent) - Number(a.urgent) || a.readyAt! - b.readyAt! || a.seq - b.seq;
}

/** Gates whose closing withdraws an order that has not been picked up. A window that has just closed does not. */
const WITHDRAWING = new Set<GateName>(['license', 'auto-update', 'accepts', 'backups', 'rollout', 'attempts']);

export function isStillWanted(install: Install, order: Order, situation: Situation): boolean {
  const { update, backup } = decide(install, situation);
  if (install.status !== 'active') return false;
  if (order.kind === 'update' && update.release?.id !== order.releaseId) return false;
  return allOpen((order.kind === 'update' ? update : backup).gates.filter(({ name }) => WITHDRAWING.has(name)));
}
