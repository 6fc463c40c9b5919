import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.service.js';
import { columns, epochMs, fromEpochMs, type Sql } from '../../database/sql.js';
import type { Line } from '../work.js';

/** A declared task or a stored schedule, as it should be. JSON fields are held as their text. */
export interface Recurring extends Line {
  /** `''` for a declared task. */
  key: string;
  schedule: string | null;
  payload: string | null;
  definition: string | null;
  nextRunAt: number | null;
}

/** The same, as it is stored. */
export interface StoredRecurring extends Recurring {
  id: number;
  running: boolean;
  retrying: boolean;
  startedAt: number | null;
  finishedAt: number | null;
  everyOverride: number | null;
  now: number;
}

const INSERT_MISSING = `
  WITH inserted AS (
    INSERT INTO $schema.scheduled_tasks
      (name, kind, key, unique_key, schedule, payload, definition, next_run_at, created_at, seen_at)
    SELECT name, kind, nullif(key, ''), key, schedule, payload, definition, ${fromEpochMs('next_ms')},
           CASE WHEN kind <> 'schedule' THEN $now END, CASE WHEN kind <> 'schedule' THEN $now END
    FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::jsonb[], $7::float8[])
      AS wanted (name, kind, key, schedule, payload, definition, next_ms)
    ORDER BY name, kind, key COLLATE "C"
    ON CONFLICT (kind, name, unique_key) WHERE unique_key IS NOT NULL DO NOTHING
    RETURNING 1
  )
  SELECT count(*) FROM inserted`;

const LOCK = `
  SELECT id, task.name, task.kind, unique_key AS key, schedule, payload, definition::text,
         status = 'running' AS running, (scheduled_for IS NOT NULL OR status = 'queued') AS retrying,
         every_override AS "everyOverride",
         ${epochMs('next_run_at')} AS "nextRunAt", ${epochMs('started_at')} AS "startedAt",
         ${epochMs('finished_at')} AS "finishedAt", ${epochMs('$now')} AS now
  FROM unnest($1::text[], $2::text[], $3::text[]) AS wanted (name, kind, key)
  JOIN $schema.scheduled_tasks task ON task.kind = wanted.kind AND task.name = wanted.name AND unique_key = wanted.key
  ORDER BY id
  FOR UPDATE OF task`;

const REWRITE = `
  UPDATE $schema.scheduled_tasks task SET
    schedule = new.schedule, payload = new.payload, definition = new.definition, every_override = new.every_override,
    next_run_at = CASE WHEN status = 'running' THEN next_run_at ELSE ${fromEpochMs('next_ms')} END,
    requested_at = CASE
      WHEN status = 'running' AND task.schedule IS DISTINCT FROM new.schedule
      THEN least(requested_at, ${fromEpochMs('next_ms')}) ELSE requested_at
    END
  FROM unnest($1::bigint[], $2::text[], $3::text[], $4::jsonb[], $5::bigint[], $6::float8[])
    AS new (id, schedule, payload, definition, every_override, next_ms)
  WHERE task.id = new.id`;

/** A schedule that is running is emptied instead, so that its run can end and be recorded. Housekeeping deletes it. */
const UNSCHEDULE = `
  WITH found AS (
    SELECT id, lease_until IS NOT NULL OR status = 'running' AS busy FROM $schema.scheduled_tasks
    WHERE kind = 'schedule' AND name = $1 AND unique_key = $2 AND schedule IS NOT NULL
    FOR UPDATE
  ), emptied AS (
    UPDATE $schema.scheduled_tasks
    SET schedule = NULL, requested_at = NULL, next_run_at = CASE WHEN status = 'running' THEN next_run_at END
    WHERE id = (SELECT id FROM found WHERE busy)
  ), deleted AS (
    DELETE FROM $schema.scheduled_tasks WHERE id = (SELECT id FROM found WHERE NOT busy)
  )
  SELECT FROM found`;

/** Writes declared tasks and stored schedules, any number of them in a fixed number of statements. */
@Injectable()
export class RecurringStore {
  constructor(private readonly database: Database) {}

  /** Inserts the rows that are new. Each of the others becomes what `revise` returns for it, if anything. */
  save(rows: Recurring[], revise: (stored: StoredRecurring) => StoredRecurring | undefined): Promise<void> {
    return this.database.transaction(async (sql) => {
      const values = columns(rows, 'name', 'kind', 'key', 'schedule', 'payload', 'definition', 'nextRunAt');
      const [inserted] = await sql.query<{ count: number }>(INSERT_MISSING, values);
      if (inserted!.count < rows.length) await this.reviseIn(sql, rows, revise);
    });
  }

  /** Changes one declared task. */
  revise(name: string, revise: (stored: StoredRecurring) => StoredRecurring): Promise<void> {
    return this.database.transaction((sql) => this.reviseIn(sql, [{ name, kind: 'declared', key: '' }], revise));
  }

  async unschedule(name: string, key: string): Promise<boolean> {
    return (await this.database.query(UNSCHEDULE, [name, key])).length > 0;
  }

  async remove({ kind }: Pick<Line, 'kind'>): Promise<void> {
    await this.database.query(`DELETE FROM $schema.scheduled_tasks WHERE kind = $1 AND unique_key = ''`, [kind]);
  }

  private async reviseIn(
    sql: Sql,
    rows: Pick<Recurring, 'name' | 'kind' | 'key'>[],
    revise: (stored: StoredRecurring) => StoredRecurring | undefined,
  ): Promise<void> {
    const stored = await sql.query<StoredRecurring>(LOCK, columns(rows, 'name', 'kind', 'key'));
    const revised = stored.flatMap((row) => revise(row) ?? []);
    if (revised.length > 0) {
      await sql.query(
        REWRITE,
        columns(revised, 'id', 'schedule', 'payload', 'definition', 'everyOverride', 'nextRunAt'),
      );
    }
  }
}
