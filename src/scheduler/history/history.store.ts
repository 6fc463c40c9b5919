import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { check } from '../../common/check.js';
import { limitField, type Page } from '../../common/page.js';
import { Database } from '../../database/database.service.js';
import { epochMs } from '../../database/sql.js';
import { RUN_OUTCOMES, type RunOutcome, type Trigger } from '../../tasks/task-run.js';
import { taskNameField } from '../../tasks/task.options.js';

/** A run as history keeps it. */
export interface RunRecord {
  id: number;
  name: string;
  key: string | null;
  outcome: RunOutcome;
  trigger: Trigger;
  host: string;
  attempt: number;
  dueAt: Date;
  startedAt: Date;
  latenessMs: number;
  durationMs: number;
  /** The error, or why the run was skipped. */
  error: string | null;
  output: string | null;
}

export const querySchema = z.strictObject({
  /** Default: every task. */
  name: taskNameField.optional(),
  outcome: z.enum(RUN_OUTCOMES).optional(),
  after: z
    .string()
    .regex(/^\d{1,18}$/, { error: 'must be the next of an earlier page' })
    .optional(),
  limit: limitField,
});

export type HistoryQuery = z.input<typeof querySchema>;

/** SQL for the distinct values of an indexed `name` column, found by skipping through the index. */
export const distinctNames = (table: string) => `
  WITH RECURSIVE names (name) AS (
    SELECT min(name) FROM $schema.${table}
    UNION ALL
    SELECT (SELECT min(name) FROM $schema.${table} WHERE name > names.name) FROM names WHERE name IS NOT NULL
  )
  SELECT name FROM names WHERE name IS NOT NULL`;

/** The outcome is part of the text, since a prepared plan uses the partial index only for a constant. */
const newest = (names: string, outcome: RunOutcome | undefined) => `
  SELECT id, name, key, outcome, trigger, host, attempt, due_at AS "dueAt", started_at AS "startedAt", error, output,
         greatest(0, ${epochMs('started_at - due_at')}) AS "latenessMs", ${epochMs('finished_at - started_at')} AS "durationMs"
  FROM (${names}) task (task_name),
  LATERAL (
    SELECT * FROM $schema.task_runs
    WHERE name = task_name AND id < $2::bigint ${outcome ? `AND outcome = '${outcome}'` : ''}
    ORDER BY id DESC LIMIT $1
  ) run
  ORDER BY id DESC LIMIT $1`;

@Injectable()
export class HistoryStore {
  constructor(private readonly database: Database) {}

  /** Newest first. */
  async list(query: HistoryQuery = {}): Promise<Page<RunRecord>> {
    const { name, outcome, after = Number.MAX_SAFE_INTEGER, limit } = check('history()', querySchema, query);
    const values = [limit + 1, after, ...(name ? [name] : [])];
    const statement = newest(name ? 'SELECT $3::text' : distinctNames('task_runs'), outcome);
    const rows = await this.database.query<RunRecord>(statement, values);
    return { items: rows.slice(0, limit), next: rows[limit] && String(rows[limit - 1]!.id) };
  }
}
