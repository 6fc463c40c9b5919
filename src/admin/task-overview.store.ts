import { Injectable } from '@nestjs/common';
import { Database } from '../database/database.service.js';
import { epochMs } from '../database/sql.js';
import { distinctNames } from '../scheduler/history/history.store.js';
import type { RunOutcome } from '../tasks/task-run.js';

/** Counts stop here, so that a million rows cost no more than this many. */
export const COUNT_LIMIT = 10_000;

/** A name that has any row, declared or not. Times are epoch milliseconds. */
export interface TaskActivity {
  name: string;
  /** The declared row, for cancelling its run. */
  id: number | null;
  running: boolean;
  queued: boolean;
  everyOverride: number | null;
  lastOutcome: RunOutcome | null;
  lastStartedAt: number | null;
  lastDurationMs: number | null;
  lastError: string | null;
  schedules: number;
  pending: number;
  failed: number;
}

const count = (which: string) => `(
  SELECT count(*) FROM (SELECT FROM $schema.scheduled_tasks WHERE name = task.name AND ${which} LIMIT ${COUNT_LIMIT}) rows
)`;

/** The last run is the declared row's own when that is newer than history's, as it is when successes are not kept. */
const READ = `
  SELECT task.name, own.id, coalesce(own.status = 'running' AND own.lease_until > $now, false) AS running,
         own.queued_at IS NOT NULL AS queued,
         own.every_override AS "everyOverride", last.outcome AS "lastOutcome", last.error AS "lastError",
         ${epochMs('last.started_at')} AS "lastStartedAt", ${epochMs('last.finished_at - last.started_at')} AS "lastDurationMs",
         ${count(`kind = 'schedule' AND next_run_at IS NOT NULL`)} AS schedules,
         ${count(`kind = 'once' AND next_run_at IS NOT NULL`)} AS pending,
         ${count(`kind = 'once' AND next_run_at IS NULL`)} AS failed
  FROM (${distinctNames('scheduled_tasks')}) task
  LEFT JOIN $schema.scheduled_tasks own ON own.kind = 'declared' AND own.name = task.name AND own.unique_key = ''
  LEFT JOIN LATERAL (
    (SELECT outcome, error, started_at, finished_at FROM $schema.task_runs WHERE name = task.name ORDER BY id DESC LIMIT 1)
    UNION ALL
    SELECT own.status, own.last_error, own.started_at, own.finished_at WHERE own.status NOT IN ('waiting', 'queued', 'running')
    ORDER BY finished_at DESC LIMIT 1
  ) last ON true`;

@Injectable()
export class TaskOverviewStore {
  constructor(private readonly database: Database) {}

  read(): Promise<TaskActivity[]> {
    return this.database.query(READ);
  }
}
