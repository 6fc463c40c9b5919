import { Injectable } from '@nestjs/common';
import { Database } from '../database/database.service.js';
import { epochMs, fromEpochMs } from '../database/sql.js';
import { distinctNames } from '../scheduler/history/history.store.js';
import { FAILURES, type RunOutcome } from '../tasks/task-run.js';
import { COUNT_LIMIT } from './task-overview.store.js';

export interface RecentRun {
  outcome: RunOutcome;
  durationMs: number;
}

export interface RunInProgress {
  /** What `cancel()` takes. */
  id: number;
  key: string | null;
  host: string;
  attempt: number;
  startedAt: Date;
  cancelRequested: boolean;
  output: string | null;
}

export interface QueueWorker {
  host: string;
  queue: string;
  tasks: string[];
  seenAt: Date;
}

/** Runs of one task in one step of a timeline. */
export interface StepCount {
  name: string;
  step: number;
  runs: number;
  failures: number;
}

export interface Backlog {
  name: string;
  due: number;
  oldestMs: number | null;
  succeededAt: number | null;
}

const RECENT = `
  SELECT name, ARRAY(
    SELECT json_build_object('outcome', outcome, 'durationMs', round(${epochMs('finished_at - started_at')}))
    FROM $schema.task_runs WHERE name = task.name ORDER BY id DESC LIMIT $1
  ) AS runs
  FROM unnest($2::text[]) task (name)`;

/** Stored work is started in order, so what is running is at the front of its line. */
const front = (name: string, kind: string, limit: number, until = `'infinity'`) => `(
  SELECT * FROM $schema.scheduled_tasks WHERE name = ${name} AND kind = '${kind}' AND next_run_at <= ${until}
  ORDER BY next_run_at LIMIT ${limit}
)`;

const IN_PROGRESS = `
  SELECT id, key, host, attempt, started_at AS "startedAt", cancel_requested AS "cancelRequested", output FROM (
    SELECT * FROM $schema.scheduled_tasks WHERE name = $1 AND kind = 'declared'
    UNION ALL SELECT * FROM $schema.scheduled_tasks WHERE name = $1 AND kind >= 'process:' AND kind < 'process;'
    UNION ALL ${front('$1', 'schedule', 1000)}
    UNION ALL ${front('$1', 'once', 1000)}
  ) candidates
  WHERE status = 'running' AND lease_until > $now ORDER BY started_at, id LIMIT 20`;

const stepOf = (time: string) => `floor((${epochMs(time)} - $2) / $3)::int`;

const RAN = `
  SELECT task.name, steps.* FROM unnest($1::text[]) task (name), LATERAL (
    SELECT greatest(-1, ${stepOf('started_at')}) AS step, count(*) AS runs,
      count(*) FILTER (WHERE outcome = ANY ($5::text[])) AS failures
    FROM (SELECT started_at, outcome FROM $schema.task_runs WHERE name = task.name ORDER BY id DESC LIMIT $4) latest
    GROUP BY 1
  ) steps`;

const COMING = `
  SELECT task.name, steps.* FROM unnest($1::text[]) task (name), LATERAL (
    SELECT ${stepOf('greatest(next_run_at, $now)')} AS step, count(*) AS runs, 0 AS failures FROM (
      ${['schedule', 'once'].map((kind) => front('task.name', kind, 2000, fromEpochMs('$4'))).join(' UNION ALL ')}
    ) stored GROUP BY 1
  ) steps`;

const BACKLOG = `
  SELECT task.name, waiting.*, (
    SELECT ${epochMs('succeeded_at')} FROM $schema.scheduled_tasks
    WHERE kind = 'declared' AND name = task.name AND unique_key = ''
  ) AS "succeededAt"
  FROM (${distinctNames('scheduled_tasks')}) task, LATERAL (
    SELECT count(*) AS due, ${epochMs('$now - min(next_run_at)')} AS "oldestMs" FROM (
      ${['declared', 'schedule', 'once'].map((kind) => front('task.name', kind, COUNT_LIMIT, '$now')).join(' UNION ALL ')}
    ) due WHERE lease_until IS NULL OR lease_until < $now
  ) waiting`;

/** What tasks are doing and have done, each at a cost that does not grow with the tables. */
@Injectable()
export class ActivityStore {
  constructor(private readonly database: Database) {}

  /** Newest first. */
  async recent(names: string[], count: number): Promise<Map<string, RecentRun[]>> {
    const rows = await this.database.query<{ name: string; runs: RecentRun[] }>(RECENT, [count, names]);
    return new Map(rows.map(({ name, runs }) => [name, runs]));
  }

  inProgress(name: string): Promise<RunInProgress[]> {
    return this.database.query(IN_PROGRESS, [name]);
  }

  /** Counts each task's latest `limit` runs. Those before `from` are in step -1. */
  ran(names: string[], from: number, stepMs: number, limit: number): Promise<StepCount[]> {
    return this.database.query(RAN, [names, from, stepMs, limit, FAILURES]);
  }

  /** Counts the next runs of stored schedules and one-offs. */
  coming(names: string[], from: number, stepMs: number, until: number): Promise<StepCount[]> {
    return this.database.query(COMING, [names, from, stepMs, until]);
  }

  backlog(): Promise<Backlog[]> {
    return this.database.query(BACKLOG);
  }

  workers(): Promise<QueueWorker[]> {
    return this.database.query(
      'SELECT host, queue, tasks, seen_at AS "seenAt" FROM $schema.queue_workers ORDER BY seen_at DESC LIMIT 100',
    );
  }
}
