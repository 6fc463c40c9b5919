import { Inject, Injectable } from '@nestjs/common';
import { Batcher } from '../../common/batcher.js';
import { LAZY_CRON_OPTIONS } from '../../common/options.token.js';
import { Database } from '../../database/database.service.js';
import { arrayParameter, columns, epochMs, fromEpochMs } from '../../database/sql.js';
import type { RunOutcome } from '../../tasks/task-run.js';
import type { Sequel } from '../runs/sequel.policy.js';
import type { SchedulerOptions } from '../scheduler.options.js';
import { type Claim, orNull } from '../work.js';

/** How a run ended, and what follows it. */
export interface Completion {
  claim: Claim;
  outcome: RunOutcome;
  finishedAt: number;
  message: string | undefined;
  output: string | undefined;
  /** `undefined` removes the row. */
  sequel: Sequel | undefined;
  /** The handler has outlived its timeout, so the row stays leased. */
  keepLease: boolean;
}

const RECORD = `
  INSERT INTO $schema.task_runs (name, key, outcome, trigger, host, attempt, due_at, started_at, finished_at, error, output)
  SELECT name, key, outcome, trigger, host, attempt, due_at, started_at, ${fromEpochMs('finished_ms')}, error, output
  FROM done WHERE $1 OR outcome <> 'succeeded'`;

const ENDED = '$2::bigint[], $3::text[], $4::text[], $5::float8[], $6::text[], $7::text[]';
/** The fence: a run that has lost its row to a newer one matches nothing, and so writes nothing. */
const STILL_OURS = `task.id = ended.id AND task.lease_token = ended.token AND task.status = 'running'`;

const REMOVE = {
  urgent: true,
  prepared: true,
  text: `
    WITH done AS (
      DELETE FROM $schema.scheduled_tasks task
      USING unnest(${ENDED}) AS ended (id, token, outcome, finished_ms, error, output)
      WHERE ${STILL_OURS}
      RETURNING name, key, outcome, trigger, host, attempt, next_run_at AS due_at, started_at, finished_ms, error,
                ended.output
    )
    ${RECORD}`,
};

/** What was asked for during the run replaces the planned next run, but never postpones a retry. */
const RESCHEDULE = {
  urgent: true,
  prepared: true,
  text: `
    WITH done AS (
      UPDATE $schema.scheduled_tasks task SET
        next_run_at = CASE
          WHEN task.kind = 'schedule' AND task.schedule IS NULL THEN NULL
          WHEN task.kind = 'once' AND cancel_requested THEN NULL
          WHEN ended.retrying THEN least(requested_at, ${fromEpochMs('next_ms')})
          WHEN task.schedule IS NULL THEN requested_at
          ELSE coalesce(requested_at, ${fromEpochMs('next_ms')})
        END,
        scheduled_for = CASE WHEN ended.retrying THEN coalesce(scheduled_for, next_run_at) END,
        attempt = ended.attempts, crashes = ended.crashes, status = outcome, last_error = error,
        finished_at = ${fromEpochMs('finished_ms')},
        succeeded_at = CASE WHEN outcome = 'succeeded' THEN ${fromEpochMs('finished_ms')} ELSE succeeded_at END,
        lease_token = CASE WHEN keep_lease THEN lease_token END,
        lease_until = CASE WHEN keep_lease THEN lease_until END,
        requested_at = NULL, cancel_requested = false, output = NULL
      FROM unnest(${ENDED}, $8::float8[], $9::bool[], $10::int[], $11::int[], $12::bool[])
        AS ended (id, token, outcome, finished_ms, error, output, next_ms, retrying, attempts, crashes, keep_lease),
      LATERAL (
        SELECT attempt AS ran, next_run_at AS due_at, output AS saved FROM $schema.scheduled_tasks WHERE id = ended.id
      ) before
      WHERE ${STILL_OURS}
      RETURNING task.id, name, key, outcome, trigger, host, ran AS attempt, due_at, started_at, finished_ms, error,
                coalesce(ended.output, saved) AS output, next_run_at, next_ms
    ), recorded AS (${RECORD})
    SELECT id, ${epochMs('next_run_at')} AS "nextRunAt" FROM done
    WHERE next_run_at IS DISTINCT FROM ${fromEpochMs('next_ms')}`,
};

const BATCH_SIZE = 2000;
/** A run's slot is free before its end is written, so this wait holds up no other run. */
const PAUSE = 4;

/** Writes the ends of runs, with their history, in batches. */
@Injectable()
export class CompletionStore {
  private readonly removals = new Batcher((batch: Completion[]) => this.remove(batch), BATCH_SIZE, PAUSE);
  private readonly reschedules = new Batcher((batch: Completion[]) => this.reschedule(batch), BATCH_SIZE, PAUSE);

  constructor(
    @Inject(LAZY_CRON_OPTIONS) private readonly options: SchedulerOptions,
    private readonly database: Database,
  ) {}

  /** Resolves after the commit. If a request during the run changed the next run, resolves with that time. */
  complete(completion: Completion): Promise<number | undefined> {
    return (completion.sequel ? this.reschedules : this.removals).add(completion);
  }

  private async remove(batch: Completion[]): Promise<undefined[]> {
    await this.database.query(REMOVE, this.endings(batch));
    return [];
  }

  private async reschedule(batch: Completion[]): Promise<(number | undefined)[]> {
    // In the order in which `scheduleMany` locks rows, so that the two cannot deadlock.
    const sorted = batch.toSorted((a, b) => a.claim.id - b.claim.id);
    const sequels = sorted.map(({ sequel }) => sequel!);
    const changed = await this.database.query<{ id: number; nextRunAt: number | null }>(RESCHEDULE, [
      ...this.endings(sorted),
      arrayParameter(sequels.map(({ nextRunAt }) => orNull(nextRunAt))),
      ...columns(sequels, 'retrying', 'attempts', 'crashes'),
      ...columns(sorted, 'keepLease'),
    ]);
    const requested = new Map(changed.map(({ id, nextRunAt }) => [id, nextRunAt ?? Infinity]));
    return batch.map(({ claim }) => requested.get(claim.id));
  }

  private endings(batch: Completion[]): unknown[] {
    return [
      this.options.history.successes,
      ...columns(
        batch.map(({ claim }) => claim),
        'id',
        'token',
      ),
      ...columns(batch, 'outcome', 'finishedAt', 'message', 'output'),
    ];
  }
}
