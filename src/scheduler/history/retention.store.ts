import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.service.js';
import { ago } from '../../database/sql.js';
import { distinctNames } from './history.store.js';

/** Runs that share a statement, for each task. */
const BATCH = 20_000;

const TRIM_HISTORY = `
  WITH surplus AS (
    SELECT oldest.ctid AS place
    FROM (${distinctNames('task_runs')}) task
    LEFT JOIN LATERAL (
      SELECT id FROM $schema.task_runs WHERE name = task.name ORDER BY id DESC OFFSET $2 LIMIT 1
    ) last_extra ON true,
    LATERAL (
      SELECT ctid, id, finished_at FROM $schema.task_runs WHERE name = task.name ORDER BY id LIMIT ${BATCH}
    ) oldest
    WHERE oldest.id <= last_extra.id OR oldest.finished_at < ${ago('$1')}
    LIMIT ${BATCH}
  ), deleted AS (
    DELETE FROM $schema.task_runs WHERE ctid = ANY (ARRAY(SELECT place FROM surplus)) RETURNING 1
  )
  SELECT count(*) FROM deleted`;

/**
 * Absence is counted in hours of activity, not of time, so that a week with the whole app switched off prunes nothing.
 * A process that declares the task sets the count back to 0.
 */
const COUNT_ABSENCE = `
  UPDATE $schema.scheduled_tasks SET unseen_hours = coalesce(unseen_hours, 0) + 1
  WHERE id = ANY (ARRAY(
    SELECT id FROM $schema.scheduled_tasks
    WHERE kind = 'declared' AND unique_key = '' AND seen_at < $now - interval '1 hour'
    FOR UPDATE SKIP LOCKED
  ))`;

const PRUNE = `
  DELETE FROM $schema.scheduled_tasks
  WHERE (lease_until IS NULL OR lease_until < $now) AND (
    kind = 'declared' AND unique_key = '' AND unseen_hours >= 7 * 24 AND seen_at < $now - interval '7 days'
      AND enabled_override IS NULL AND every_override IS NULL
    OR kind >= 'process:' AND kind < 'process;' AND unique_key = '' AND seen_at < $now - interval '1 day'
    OR id = ANY (ARRAY(
      SELECT emptied.id FROM (${distinctNames('scheduled_tasks')}) task
      JOIN $schema.scheduled_tasks emptied ON emptied.name = task.name AND kind = 'schedule' AND next_run_at IS NULL
    )) AND schedule IS NULL
  )`;

@Injectable()
export class RetentionStore {
  constructor(private readonly database: Database) {}

  async trimHistory(maxAge: number, maxRuns: number): Promise<number> {
    const [deleted] = await this.database.query<{ count: number }>(TRIM_HISTORY, [maxAge, maxRuns]);
    return deleted!.count;
  }

  /** Deletes tasks that no process has declared for a week, dead replicas' own rows, and emptied schedules. */
  async pruneDeclarations(): Promise<void> {
    await this.database.query(COUNT_ABSENCE);
    await this.database.query(PRUNE);
  }
}
