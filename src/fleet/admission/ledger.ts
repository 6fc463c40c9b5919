import type { StoredSettings } from '../../settings/settings.service.js';
import type { AuditNote } from '../audit.store.js';
import type { FleetSettings } from '../fleet.options.js';
import type { Install } from '../members/install.js';
import type { AlertChange, AlertKind } from '../monitoring/alert.js';
import type { Release } from '../releases/release.js';
import type { Situation } from './gate.js';
import type { Order } from './order.js';

/** The part of the fleet that one round of admission needs, as one statement saw it. Its size follows the cap. */
export interface Snapshot {
  now: number;
  revision: number;
  runCap: number;
  activeAt: number | null;
  /** Whether operators have already been told that the head is not ticking. */
  knownStale: boolean;
  settings: StoredSettings;
  catalog: readonly Release[];
  /** Those that are open, and those that were asked for. */
  orders: Order[];
  installs: Install[];
  /** The last install that was read from the front of the line, if there may be more behind it. */
  horizon: string | null;
  /** Install ids, by the hashes of the keys that were asked about. */
  callers: Record<string, string>;
  /** How many are before each install that was asked about. */
  ahead: Record<string, number>;
}

/** A snapshot that a round changes in memory, and that knows what must then be written. */
export class Ledger implements Situation {
  readonly now: number;
  readonly runCap: number;
  readonly catalog: Release[];
  readonly installs: Map<string, Install>;
  readonly orders: Map<string, Order>;
  open: Order[];
  readonly opened: Order[] = [];
  readonly revised = new Set<Release>();
  readonly alerts = new Map<string, AlertChange>();
  readonly notes: AuditNote[] = [];
  /** The head has just returned from a long outage. */
  resumed = false;

  constructor(
    readonly snapshot: Snapshot,
    readonly settings: FleetSettings,
    readonly siteZone: string,
    readonly disabled: boolean,
  ) {
    this.now = snapshot.now;
    this.runCap = snapshot.runCap;
    this.catalog = [...snapshot.catalog];
    this.installs = copiesById(snapshot.installs);
    this.orders = copiesById(snapshot.orders);
    this.open = [...this.orders.values()].filter(({ outcome }) => outcome === null);
  }

  get hasRoom(): boolean {
    return !this.disabled && this.open.length < this.runCap;
  }

  get changedInstalls(): Install[] {
    return changed(this.snapshot.installs, this.installs);
  }

  get changedOrders(): Order[] {
    return changed(this.snapshot.orders, this.orders);
  }

  release(id: number | null): Release | undefined {
    return this.catalog.find((release) => release.id === id);
  }

  /** Releases are shared between rounds, so a change is made to a copy. */
  revise(release: Release, change: Partial<Pick<Release, 'state' | 'failed'>>): void {
    const copy = { ...release, ...change };
    this.catalog[this.catalog.indexOf(release)] = copy;
    this.revised.delete(release);
    this.revised.add(copy);
  }

  alert(kind: AlertKind, subject: string | number, message: string | null): void {
    this.alerts.set(`${kind} ${subject}`, { kind, subject: String(subject), message });
  }

  note(action: string, installId: string | null, detail: string): void {
    this.notes.push({ action, installId, detail });
  }
}

function copiesById<Row extends { id: string }>(rows: Row[]): Map<string, Row> {
  return new Map(rows.map((row) => [row.id, { ...row }]));
}

/** Nested values are replaced and never changed in place, so comparing one level is enough. */
function changed<Row extends { id: string }>(before: Row[], after: Map<string, Row>): Row[] {
  return before.flatMap((old) => {
    const row = after.get(old.id)!;
    for (const field in old) if (old[field] !== row[field]) return [row];
    return [];
  });
}
