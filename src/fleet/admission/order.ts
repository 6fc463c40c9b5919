import { MINUTE, SECOND } from '../../common/duration.js';
import type { OrderKind } from '../../protocol/messages.js';
import { RowShape } from '../row-shape.js';

const ORDER_OUTCOMES = [
  'succeeded',
  'failed',
  'rolled_back',
  // Its nudge failed.
  'unreachable',
  'not_picked_up',
  // It was picked up, and the reports stopped.
  'silent',
  'timed_out',
  'cancelled',
] as const;

export type OrderOutcome = (typeof ORDER_OUTCOMES)[number];

export const PICK_UP_WITHIN = 2 * MINUTE;
export const REPORT_WITHIN = 10 * MINUTE;
/** A slot is freed this long after its member, by its own clock, has stopped. */
export const EXPIRY_MARGIN = 30 * SECOND;

/** What changes while an order is open. Times are epoch milliseconds. */
export interface OrderProgress {
  id: string;
  runner: string | null;
  pickedUpAt: number | null;
  expiresAt: number;
  deadlineAt: number | null;
  excused: boolean;
  /** `null` while it holds a slot. */
  outcome: OrderOutcome | null;
  /** No report said so, and a report may still correct it. */
  inferred: boolean;
  closedAt: number | null;
  log: string | null;
}

export interface Order extends OrderProgress {
  installId: string;
  kind: OrderKind;
  releaseId: number | null;
  version: string | null;
  fromVersion: string | null;
  backupFirst: boolean;
  server: string | null;
  createdAt: number;
  /** `null` if the install polls. */
  nudge: 'pending' | 'accepted' | 'failed' | null;
}

export const ORDER_PROGRESS = new RowShape<OrderProgress>({
  id: 'uuid',
  runner: 'text',
  pickedUpAt: 'time',
  expiresAt: 'time',
  deadlineAt: 'time',
  excused: 'boolean',
  outcome: 'text',
  inferred: 'boolean',
  closedAt: 'time',
  log: 'text',
});

export const ORDER = new RowShape<Order>({
  ...ORDER_PROGRESS.types,
  installId: 'uuid',
  kind: 'text',
  releaseId: 'integer',
  version: 'text',
  fromVersion: 'text',
  backupFirst: 'boolean',
  server: 'text',
  createdAt: 'time',
  nudge: 'text',
});
