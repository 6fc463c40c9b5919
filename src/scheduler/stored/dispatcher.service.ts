import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { z } from 'zod';
import { Batcher } from '../../common/batcher.js';
import { check } from '../../common/check.js';
import { Clock } from '../../common/clock.js';
import { duration } from '../../common/fields.js';
import { Broadcast } from '../../database/broadcast.service.js';
import { Database } from '../../database/database.service.js';
import { Leases } from '../claims/leases.service.js';
import { KnownTasks } from '../declared/known-tasks.service.js';
import { Runner } from '../runner.service.js';
import { CallerTransaction } from './caller-transaction.service.js';
import { type Dispatched, type OneOff, OneOffStore } from './one-off.store.js';
import { payloadText, payloadTexts } from './payload.js';
import { idField, itemsField, keyField } from './stored.fields.js';

const timingShape = {
  /** When to run. A time in the past is due at once. */
  at: z
    .date({ error: 'must be a valid Date' })
    .min(0, 'must be after 1970')
    .max(Date.UTC(9999), 'must be before 9999')
    .optional(),
  /** How long from now to run. */
  delay: duration({ min: 0 }).optional(),
  /** While a one-off of this task with this key waits for its first start, another is not added. */
  key: keyField.optional(),
};
const managerShape = {
  /** Stores the run in this manager's transaction, so that it exists only if that commits. */
  manager: z
    .custom<EntityManager>((manager) => typeof (manager as EntityManager | null)?.dataSource === 'object', {
      error: 'must be a TypeORM EntityManager',
    })
    .optional(),
};
const oneTiming = z.refine<{ at?: unknown; delay?: unknown }>(
  ({ at, delay }) => at === undefined || delay === undefined,
  {
    error: 'takes at or delay, not both',
  },
);
const optionsSchema = z.strictObject({ ...timingShape, ...managerShape }).check(oneTiming);
const itemSchema = z.strictObject({ ...timingShape, payload: z.unknown().optional() }).check(oneTiming);
const manyOptionsSchema = z.strictObject(managerShape);

export type DispatchOptions = z.input<typeof optionsSchema>;
export type DispatchItem = z.input<typeof itemSchema>;
export type DispatchManyOptions = z.input<typeof manyOptionsSchema>;

/** Stores, cancels and retries one-off runs. */
@Injectable()
export class Dispatcher {
  private readonly shared = new Batcher((rows: OneOff[]) => this.add(rows), 500);

  constructor(
    private readonly store: OneOffStore,
    private readonly known: KnownTasks,
    private readonly caller: CallerTransaction,
    private readonly database: Database,
    private readonly runner: Runner,
    private readonly leases: Leases,
    private readonly broadcast: Broadcast,
    private readonly clock: Clock,
  ) {}

  async dispatch(name: string, payload: unknown, options?: DispatchOptions): Promise<Dispatched> {
    const subject = `dispatch("${name}")`;
    const checked = options === undefined ? {} : check(subject, optionsSchema, options);
    const row = toRow(name, payloadText(subject, payload), checked);
    if (!this.known.has(name)) await this.known.require(name);
    if (checked.manager) return (await this.addInCallers(checked.manager, [row]))[0]!;
    // Concurrent callers share a statement, unless there is a key: that may have to wait for someone's transaction.
    return row.key === null ? this.shared.add(row) : (await this.add([row]))[0]!;
  }

  async dispatchMany(name: string, items: DispatchItem[], options: DispatchManyOptions = {}): Promise<Dispatched[]> {
    const subject = `dispatchMany("${name}")`;
    const { manager } = check(subject, manyOptionsSchema, options);
    const textOf = payloadTexts();
    const rows = check(`${subject}: the list`, itemsField, items).map((input, index) => {
      const item = check(`${subject}, item ${index}`, itemSchema, input);
      return toRow(name, textOf(`${subject}, item ${index}`, item.payload), item);
    });
    await this.known.require(name);
    if (rows.length === 0) return [];
    if (manager) return this.addInCallers(manager, rows);
    const dispatched = await this.database.transaction((sql) => this.store.addAll(sql, rows));
    this.announce(rows);
    return dispatched;
  }

  async cancel(idOrName: number | string, key?: string): Promise<boolean> {
    const cancelled = await this.store.cancel(
      typeof idOrName === 'string'
        ? [check('cancel(): the name', keyField, idOrName), check('cancel(): the key', keyField, key)]
        : [check('cancel(): the id', idField, idOrName)],
    );
    if (cancelled?.running) {
      this.broadcast.announceChange();
      // It is stored, so failing this the next renewal sees it.
      await this.leases.renew().catch(() => {});
    }
    return cancelled !== undefined;
  }

  async retry(id: number): Promise<boolean> {
    const name = await this.store.retry(check('retry(): the id', idField, id));
    if (name !== undefined) this.runner.announce({ name, kind: 'once' }, this.clock.now());
    return name !== undefined;
  }

  private async add(rows: OneOff[]): Promise<Dispatched[]> {
    const { name } = rows[0]!;
    if (rows.every((row) => row.name === name && row.key === null && row.at === null && row.delay === 0)) {
      const claims = await this.runner.startAtOnce(
        name,
        rows.map(({ payload }) => payload),
      );
      if (claims?.length) return claims.map(({ id }) => ({ id, deduplicated: false }));
    }
    const dispatched = await this.store.addAll(this.database, rows);
    this.announce(rows);
    return dispatched;
  }

  private async addInCallers(manager: EntityManager, rows: OneOff[]): Promise<Dispatched[]> {
    const dispatched = await this.store.addAll(await this.caller.sqlOf(manager), rows);
    const storedAt = this.clock.now();
    this.caller.afterEnd(manager, () => this.announce(rows, storedAt));
    return dispatched;
  }

  private announce(rows: OneOff[], storedAt = this.clock.now()): void {
    for (const [name, its] of Map.groupBy(rows, (row) => row.name)) {
      const earliest = its.reduce((soonest, { at, delay }) => Math.min(soonest, at ?? storedAt + delay), Infinity);
      this.runner.announce({ name, kind: 'once' }, earliest);
    }
  }
}

function toRow(name: string, payload: string | null, timing: z.output<typeof itemSchema>): OneOff {
  const { at, delay = 0, key = null } = timing;
  return { name, key, payload, at: at?.getTime() ?? null, delay };
}
