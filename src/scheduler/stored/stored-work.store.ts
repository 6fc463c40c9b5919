import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { check } from '../../common/check.js';
import { type Duration, formatDuration } from '../../common/duration.js';
import { limitField, type Page } from '../../common/page.js';
import { Database } from '../../database/database.service.js';
import type { RunOutcome } from '../../tasks/task-run.js';
import { taskNameField } from '../../tasks/task.options.js';
import { scheduleOf } from '../work.js';
import { keyField } from './stored.fields.js';

/** A stored schedule or a one-off. */
export interface StoredWork {
  id: number;
  name: string;
  key: string | undefined;
  payload: unknown;
  every: Duration | undefined;
  cron: string | undefined;
  timeZone: string | undefined;
  /** `failed` is a one-off that has used its attempts. */
  status: 'waiting' | 'queued' | 'running' | 'failed';
  /** Starts of the present occurrence so far. */
  attempts: number;
  nextRunAt: Date | undefined;
  lastOutcome: RunOutcome | undefined;
  lastError: string | undefined;
}

interface Row {
  id: number;
  name: string;
  key: string | null;
  payload: string | null;
  schedule: string | null;
  status: RunOutcome | 'waiting' | 'queued' | 'running';
  attempt: number;
  due_at: Date | null;
  last_error: string | null;
  position: string;
}

export const schedulesQuery = z.strictObject({ after: keyField.optional(), limit: limitField });
export const dispatchesQuery = z.strictObject({
  /** `pending` (the default) is what waits or runs, soonest first. `failed` is what has used its attempts. */
  status: z.enum(['pending', 'failed']).default('pending'),
  after: z
    .string()
    .regex(/^(\d{1,18}\.)?\d{1,18}$/, { error: 'must be the next of an earlier page' })
    .optional(),
  limit: limitField,
});

export type SchedulesQuery = z.input<typeof schedulesQuery>;
export type DispatchesQuery = z.input<typeof dispatchesQuery>;

const FIELDS =
  'id, name, key, payload, schedule, status, attempt, coalesce(queued_due_at, next_run_at) AS due_at, last_error';

const SCHEDULES = `
  SELECT ${FIELDS}, key AS position FROM $schema.scheduled_tasks
  WHERE kind = 'schedule' AND name = $1 AND unique_key > $3 AND schedule IS NOT NULL
  ORDER BY unique_key LIMIT $2`;

const PENDING = `
  SELECT ${FIELDS}, (extract(epoch FROM next_run_at) * 1000000)::bigint || '.' || id AS position
  FROM $schema.scheduled_tasks
  WHERE name = $1 AND kind = 'once'
    AND (next_run_at, id) > (timestamptz 'epoch' + ($3 || ' microseconds')::interval, $4::bigint)
  ORDER BY next_run_at, id LIMIT $2`;

const FAILED = `
  SELECT ${FIELDS}, id::text AS position FROM $schema.scheduled_tasks
  WHERE name = $1 AND kind = 'once' AND next_run_at IS NULL AND id > $3::bigint
  ORDER BY next_run_at, id LIMIT $2`;

/** Lists a task's stored work, a page at a time, at a cost that does not grow with the table. */
@Injectable()
export class StoredWorkStore {
  constructor(private readonly database: Database) {}

  async schedules(name: string, query: SchedulesQuery = {}): Promise<Page<StoredWork>> {
    const { after = '', limit } = check('listSchedules()', schedulesQuery, query);
    return this.page(SCHEDULES, name, limit, [after]);
  }

  async dispatches(name: string, query: DispatchesQuery = {}): Promise<Page<StoredWork>> {
    const { status, after = '0', limit } = check('listDispatches()', dispatchesQuery, query);
    const [id, microseconds = '0'] = after.split('.').reverse();
    return status === 'failed'
      ? this.page(FAILED, name, limit, [id])
      : this.page(PENDING, name, limit, [microseconds, id]);
  }

  private async page(statement: string, name: string, limit: number, after: unknown[]): Promise<Page<StoredWork>> {
    const rows = await this.database.query<Row>(statement, [
      check('The name', taskNameField, name),
      limit + 1,
      ...after,
    ]);
    return { items: rows.slice(0, limit).map(toStoredWork), next: rows[limit] && rows[limit - 1]!.position };
  }
}

function toStoredWork(row: Row): StoredWork {
  const { every, cron, timeZone } = scheduleOf(row) ?? {};
  const { id, name, status } = row;
  const inProgress = status === 'running' || status === 'queued';
  return {
    id,
    name,
    key: row.key ?? undefined,
    payload: row.payload === null ? undefined : JSON.parse(row.payload),
    every: every === undefined ? undefined : formatDuration(every),
    cron,
    timeZone,
    status: inProgress ? status : row.due_at ? 'waiting' : 'failed',
    attempts: row.attempt,
    nextRunAt: row.due_at ?? undefined,
    lastOutcome: inProgress || status === 'waiting' ? undefined : status,
    lastError: row.last_error ?? undefined,
  };
}
