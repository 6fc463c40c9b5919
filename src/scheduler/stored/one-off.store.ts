import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.service.js';
import { columns, fromEpochMs, fromNow, type Sql } from '../../database/sql.js';
import { HOST } from '../work.js';

export interface OneOff {
  name: string;
  key: string | null;
  /** JSON. */
  payload: string | null;
  /** Epoch milliseconds; `null` for `delay` from now. */
  at: number | null;
  delay: number;
}

export interface Dispatched {
  /** For `cancel()` and `retry()`. */
  id: number;
  /** A one-off with this key was already waiting, so nothing was added, and `id` is that one's. */
  deduplicated: boolean;
}

const dueAt = (at: string, delay: string) => `coalesce(${fromEpochMs(at)}, ${fromNow(delay)})`;

const INSERT = {
  prepared: true,
  text: `
    INSERT INTO $schema.scheduled_tasks (name, kind, payload, next_run_at)
    SELECT name, 'once', payload, ${dueAt('at', 'delay')}
    FROM unnest($1::text[], $2::text[], $3::float8[], $4::float8[]) AS new (name, payload, at, delay)
    RETURNING id`,
};

/** A tenth faster, for a caller who awaits each dispatch in turn. */
const INSERT_ONE = {
  prepared: true,
  text: `
    INSERT INTO $schema.scheduled_tasks (name, kind, payload, next_run_at)
    VALUES ($1, 'once', $2, ${dueAt('$3', '($4)')}) RETURNING id`,
};

/**
 * The update changes nothing, but locks the waiting row until the caller commits. Otherwise it could run first,
 * without seeing the caller's changes, and the dispatch would be lost.
 */
const INSERT_KEYED = `
  INSERT INTO $schema.scheduled_tasks (name, kind, payload, next_run_at, key, unique_key)
  SELECT name, 'once', payload, ${dueAt('at', 'delay')}, key, key
  FROM unnest($1::text[], $2::text[], $3::float8[], $4::float8[], $5::text[]) AS new (name, payload, at, delay, key)
  ORDER BY key COLLATE "C"
  ON CONFLICT (kind, name, unique_key) WHERE unique_key IS NOT NULL DO UPDATE SET key = excluded.key
  RETURNING id, key, xmax <> 0 AS deduplicated`;

const cancel = (which: string) => `
  WITH found AS (
    SELECT id, status = 'running' AS running FROM $schema.scheduled_tasks WHERE ${which} FOR UPDATE
  ), asked AS (
    UPDATE $schema.scheduled_tasks SET cancel_requested = true, unique_key = CASE WHEN kind <> 'once' THEN unique_key END
    WHERE id = ANY (ARRAY(SELECT id FROM found WHERE running))
  ), deleted AS (
    DELETE FROM $schema.scheduled_tasks
    WHERE id = ANY (ARRAY(SELECT id FROM found WHERE NOT running)) AND kind = 'once'
    RETURNING *
  ), recorded AS (
    INSERT INTO $schema.task_runs (name, key, outcome, trigger, host, attempt, due_at, started_at, finished_at)
    SELECT name, key, 'cancelled', 'manual', $1, attempt, $now, $now, $now FROM deleted
  )
  SELECT running FROM found WHERE running OR id IN (SELECT id FROM deleted)`;
const CANCEL_BY_ID = cancel('id = $2');
const CANCEL_BY_KEY = cancel(`kind = 'once' AND name = $2 AND unique_key = $3`);

const RETRY = `
  UPDATE $schema.scheduled_tasks SET next_run_at = $now, attempt = 0, crashes = 0, scheduled_for = NULL
  WHERE id = $1 AND kind = 'once' AND status NOT IN ('running', 'queued')
  RETURNING name`;

/** Writes one-off runs. */
@Injectable()
export class OneOffStore {
  constructor(private readonly database: Database) {}

  /** In one statement or two, answered in their order. Rows with keys must be of one task. */
  async addAll(sql: Sql, rows: OneOff[]): Promise<Dispatched[]> {
    const keyless = rows.filter(({ key }) => key === null);
    const added = await insertPlain(sql, keyless);
    if (keyless.length === rows.length) return added;
    const plain = added.values();
    const firsts = new Map<string | null, OneOff>();
    for (const row of rows) if (row.key !== null) firsts.getOrInsert(row.key, row);
    const values = columns([...firsts.values()], 'name', 'payload', 'at', 'delay', 'key');
    const stored = await sql.query<Dispatched & { key: string }>(INSERT_KEYED, values);
    const byKey = new Map(stored.map((row) => [row.key, row]));
    return rows.map((row) => {
      if (row.key === null) return plain.next().value!;
      const { id, deduplicated } = byKey.get(row.key)!;
      return { id: Number(id), deduplicated: deduplicated || firsts.get(row.key) !== row };
    });
  }

  /** Deletes a one-off that is not running, or flags any row that is. `undefined` if there was nothing to cancel. */
  async cancel(which: [id: number] | [name: string, key: string]): Promise<{ running: boolean } | undefined> {
    const statement = which.length === 1 ? CANCEL_BY_ID : CANCEL_BY_KEY;
    return (await this.database.query<{ running: boolean }>(statement, [HOST, ...which]))[0];
  }

  /** Makes a one-off due now with fresh attempts, and returns its task's name. */
  async retry(id: number): Promise<string | undefined> {
    return (await this.database.query<{ name: string }>(RETRY, [id]))[0]?.name;
  }
}

async function insertPlain(sql: Sql, rows: OneOff[]): Promise<Dispatched[]> {
  if (rows.length === 0) return [];
  const fields = ['name', 'payload', 'at', 'delay'] as const;
  const inserted = await (rows.length === 1
    ? sql.query<{ id: number }>(
        INSERT_ONE,
        fields.map((field) => rows[0]![field]),
      )
    : sql.query<{ id: number }>(INSERT, columns(rows, ...fields)));
  // On the app's connection a bigint arrives as a string.
  return inserted.map(({ id }) => ({ id: Number(id), deduplicated: false }));
}
