import { Inject, Injectable } from '@nestjs/common';
import { Database } from '../database/database.service.js';
import { ago, columns, epochMs, fromNow } from '../database/sql.js';
import { HOST } from '../scheduler/work.js';
import type { Ticket } from '../tasks/task-executor.js';
import { QUEUE_OPTIONS, type QueueSettings } from './queue.options.js';

export interface Stamp {
  id: number;
  /** `<queue>/<job>`. */
  job: string;
  /** When it is looked for, if it has not been picked up. */
  checkAt: number;
}

/**
 * Turns claims into queued rows, each for a queue that has a live worker with its task. A row that was waiting for a
 * job keeps that job while its queue has such a worker. A claim with no worker will start where it is, so it
 * gives up its key.
 */
const STAMP = {
  prepared: true,
  text: `
    WITH stamped AS (
      UPDATE $schema.scheduled_tasks task SET
        status = 'queued', attempt = attempt - 1, lease_token = NULL, lease_until = NULL,
        queued_at = $now, queued_due_at = next_run_at, next_run_at = ${fromNow('$5')},
        queue_job = CASE WHEN worker.has_job THEN queue_job ELSE worker.queue || '/' || task.id || '-' || claim.token END
      FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[]) AS claim (id, token, name, job),
      LATERAL (
        SELECT queue, starts_with(claim.job, queue || '/') AS has_job FROM $schema.queue_workers
        WHERE claim.name = ANY (tasks) AND seen_at > ${ago('$6')}
        ORDER BY has_job DESC, random() LIMIT 1
      ) worker
      WHERE task.id = claim.id AND lease_token = claim.token AND NOT cancel_requested
      RETURNING task.id, queue_job AS job, ${epochMs('next_run_at')} AS "checkAt"
    ), declined AS (
      UPDATE $schema.scheduled_tasks SET unique_key = NULL
      WHERE id = ANY (ARRAY(SELECT unnest($1::bigint[]) EXCEPT SELECT id FROM stamped))
        AND lease_token = ANY ($2::text[]) AND kind = 'once' AND unique_key IS NOT NULL
    )
    SELECT * FROM stamped`,
};

const MAKE_DUE_AGAIN = `
  UPDATE $schema.scheduled_tasks SET
    status = 'waiting', attempt = attempt - (status = 'running')::int, lease_token = NULL, lease_until = NULL,
    next_run_at = coalesce(queued_due_at, next_run_at), queued_at = NULL, queued_due_at = NULL, queue_job = NULL
  WHERE id = $1 AND (
    status = 'queued' AND (queue_job = $2 OR split_part(queue_job, '/', 2) = id || '-' || $3)
    OR status = 'running' AND lease_token = $3
  )`;

const SEE_WORKER = `
  WITH forgotten AS (DELETE FROM $schema.queue_workers WHERE id <> $1 AND seen_at < $now - interval '1 day')
  INSERT INTO $schema.queue_workers (id, host, queue, tasks, seen_at) VALUES ($1, $2, $3, $4, $now)
  ON CONFLICT (id) DO UPDATE SET tasks = excluded.tasks, seen_at = excluded.seen_at`;

/** When the last worker of a queue leaves, what waits in it is due again at once. */
const REMOVE_WORKER = `
  WITH leaving AS (DELETE FROM $schema.queue_workers WHERE id = $1 RETURNING queue)
  UPDATE $schema.scheduled_tasks SET next_run_at = queued_due_at
  FROM leaving
  WHERE name = ANY ($3::text[]) AND status = 'queued' AND starts_with(queue_job, leaving.queue || '/')
    AND NOT EXISTS (SELECT FROM $schema.queue_workers WHERE queue = leaving.queue AND id <> $1 AND seen_at > ${ago('$2')})`;

@Injectable()
export class QueueStore {
  constructor(
    @Inject(QUEUE_OPTIONS) private readonly options: QueueSettings,
    private readonly database: Database,
  ) {}

  stamp(tickets: Ticket[]): Promise<Stamp[]> {
    const { lostAfter, workerTimeout } = this.options;
    return this.database.query(STAMP, [
      ...columns(tickets, 'id', 'token', 'name', 'queueJob'),
      lostAfter,
      workerTimeout,
    ]);
  }

  /** Takes a row back from a job that has not picked it up, or from a claim that has not started it. */
  async makeDueAgain(id: number, job: string | null, token?: string): Promise<void> {
    await this.database.query(MAKE_DUE_AGAIN, [id, job, token]);
  }

  /** Tells this database's queues from those of any other that shares the Redis server. */
  async installId(): Promise<string> {
    return (await this.database.query<{ install: string }>('SELECT install FROM $schema.heartbeat'))[0]!.install;
  }

  async seeWorker(id: string, queue: string, tasks: string[]): Promise<void> {
    await this.database.query(SEE_WORKER, [id, HOST, queue, tasks]);
  }

  async removeWorker(id: string, tasks: string[]): Promise<void> {
    await this.database.query(REMOVE_WORKER, [id, this.options.workerTimeout, tasks]);
  }
}
