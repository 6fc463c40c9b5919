import { Injectable } from '@nestjs/common';
import { Database } from '../database/database.service.js';
import { epochMs } from '../database/sql.js';
import type { Definition } from '../scheduler/declared/definition.js';
import { FAILURES } from '../tasks/task-run.js';

/** What decides whether a declared task is well. Times are epoch milliseconds. */
export interface TaskState {
  name: string;
  definition: Definition;
  enabledOverride: boolean | null;
  /** What was last reported of it. */
  degraded: string | null;
  /** The earliest time at which any of its work that is not running was or will be due. */
  earliestDueAt: number | null;
  /** Failures since its last success, counted up to the number asked for. */
  failures: number;
  /** When a process that has its handler was last known to be ticking. */
  seenAt: number;
  now: number;
}

const earliest = (kind: string) => `(
  SELECT next_run_at FROM $schema.scheduled_tasks
  WHERE name = task.name AND kind = '${kind}' AND next_run_at IS NOT NULL AND (lease_until IS NULL OR lease_until < $now)
  ORDER BY next_run_at LIMIT 1
)`;

const READ = `
  SELECT name, definition, enabled_override AS "enabledOverride", degraded, ${epochMs('seen_at')} AS "seenAt",
         ${epochMs('$now')} AS now,
         ${epochMs(`least(${['declared', 'schedule', 'once'].map(earliest).join(', ')})`)} AS "earliestDueAt",
         (
           SELECT count(*) FROM (
             SELECT bool_and(outcome <> 'succeeded' AND finished_at > coalesce(task.succeeded_at, '-infinity'))
                    OVER (ORDER BY id DESC) AS unbroken
             FROM (
               SELECT id, outcome, finished_at FROM $schema.task_runs
               WHERE name = task.name AND (outcome = 'succeeded' OR outcome = ANY ($2::text[]))
               ORDER BY id DESC LIMIT $1
             ) latest
           ) runs WHERE unbroken
         ) AS failures
  FROM $schema.scheduled_tasks task
  WHERE kind = 'declared' AND unique_key = ''
  ORDER BY name`;

const MARK = `
  UPDATE $schema.scheduled_tasks SET degraded = $2
  WHERE kind = 'declared' AND name = $1 AND unique_key = '' AND (degraded IS NULL) <> ($2::text IS NULL)
  RETURNING 1`;

@Injectable()
export class TaskStateStore {
  constructor(private readonly database: Database) {}

  read(failuresToCount: number): Promise<TaskState[]> {
    return this.database.query(READ, [failuresToCount, FAILURES]);
  }

  /** Marks a task as degraded or as well, and returns whether this call was the one that changed it. */
  async mark(name: string, problem: string | null): Promise<boolean> {
    return (await this.database.query(MARK, [name, problem])).length > 0;
  }
}
