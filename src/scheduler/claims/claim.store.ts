import { Inject, Injectable } from '@nestjs/common';
import { SECOND } from '../../common/duration.js';
import { LAZY_CRON_OPTIONS } from '../../common/options.token.js';
import { Database } from '../../database/database.service.js';
import { arrayParameter, columns, fromEpochMs, fromNow, type Statement } from '../../database/sql.js';
import type { Trigger } from '../../tasks/task-run.js';
import type { SchedulerOptions } from '../scheduler.options.js';
import { type Claim, HOST, type Line, orNull } from '../work.js';
import { CLAIM_ROW, type ClaimRow, toClaim } from './claim-row.js';

/** Up to `count` due rows of a line. */
export interface Want extends Line {
  count: number;
  /** Its runs will be offered to a queue, so its one-offs keep their keys. */
  relayed?: boolean;
  /** A row to look after, in place of the start of the line. */
  after?: Pick<Claim, 'id' | 'dueAt'> | undefined;
}

/** What a queue job carries. The payload stays in the database. */
export interface QueuedRun extends Line {
  id: number;
  job: string;
  /** A one-off that holds its key, and so may be locked by the transaction of a caller who dispatches that key. */
  keyed: boolean;
}

const UNLEASED = '(lease_until IS NULL OR lease_until <= $now)';

const notSwitchedOff = (name: string) => `(
  SELECT enabled_override FROM $schema.scheduled_tasks WHERE kind = 'declared' AND name = ${name} AND unique_key = ''
) IS NOT false`;

/**
 * Starts a run. A row that still says `running` keeps that run's stamps, so that its crash can be recorded.
 * A one-off gives up its key, unless `staysWaiting`.
 */
const take = (staysWaiting = 'false') => `
  lease_token = $1, lease_until = ${fromNow('$2')},
  cut_off     = status = 'running',
  attempt     = CASE WHEN status = 'running' THEN attempt ELSE attempt + 1 END,
  started_at  = CASE WHEN status = 'running' THEN started_at ELSE $now END,
  trigger     = CASE WHEN status = 'running' THEN trigger ELSE $3 END,
  host        = CASE WHEN status = 'running' THEN host ELSE $4 END,
  unique_key  = CASE WHEN kind <> 'once' OR ${staysWaiting} THEN unique_key END,
  queue_job   = CASE WHEN status = 'queued' THEN queue_job END,
  queued_at = NULL, queued_due_at = NULL, status = 'running'`;

/** When the row came due, whether or not it has waited in a queue since. */
const DUE_AT = 'coalesce(queued_due_at, next_run_at)';

/** It finds its rows by `ctid`, which saves a lookup each. One that changed since it began is left for the next claim. */
const CLAIM_DUE = {
  urgent: true,
  prepared: true,
  text: `
    UPDATE $schema.scheduled_tasks SET ${take(`name = ANY ($11::text[]) AND status <> 'running'`)}, next_run_at = ${DUE_AT}
    WHERE ctid = ANY (ARRAY(
      SELECT due.ctid
      FROM unnest($5::text[], $6::text[], $7::int[], $9::float8[], $10::bigint[]) AS want (name, kind, count, at, id),
      LATERAL (
        SELECT ctid FROM $schema.scheduled_tasks
        WHERE name = want.name AND kind = want.kind AND ${UNLEASED}
          AND (next_run_at, id) > (${fromEpochMs('coalesce(want.at, -1)')}, coalesce(want.id, 0))
          AND next_run_at <= least($now, CASE WHEN want.kind <> 'once' THEN ${fromEpochMs('$8')} END)
        ORDER BY next_run_at, id
        LIMIT want.count
        FOR UPDATE SKIP LOCKED
      ) due
      WHERE ${notSwitchedOff('want.name')}
    ))
    RETURNING ${CLAIM_ROW}`,
};

const CLAIM_NEW = {
  urgent: true,
  prepared: true,
  text: `
    INSERT INTO $schema.scheduled_tasks
      (lease_token, lease_until, trigger, host, name, payload, kind, status, attempt, next_run_at, started_at)
    SELECT $1, ${fromNow('$2')}, $3, $4, $5::text, payload, 'once', 'running', 1, $now, $now
    FROM unnest($6::text[]) AS payload
    WHERE ${notSwitchedOff('$5::text')}
    RETURNING ${CLAIM_ROW}`,
};

const CLAIM_NOW = `
  UPDATE $schema.scheduled_tasks SET ${take()}, next_run_at = least(${DUE_AT}, $now)
  WHERE name = $5 AND kind = $6 AND unique_key = '' AND ${UNLEASED}
  RETURNING ${CLAIM_ROW}`;

/** A job that comes after its row was run, removed or queued again matches nothing. */
const CLAIM_QUEUED = {
  prepared: true,
  text: `
    UPDATE $schema.scheduled_tasks SET ${take()}, next_run_at = ${DUE_AT}
    WHERE id = ANY ($5::bigint[]) AND status = 'queued' AND queue_job = ANY ($6::text[])
    RETURNING ${CLAIM_ROW}`,
};

/** It passes over rows that are locked just now, so that one long lock cannot cost every other run its lease. */
const RENEW = {
  urgent: true,
  text: `
    WITH renewed AS (
      UPDATE $schema.scheduled_tasks SET lease_until = ${fromNow('$3')}
      WHERE id = ANY (ARRAY(
        SELECT id FROM $schema.scheduled_tasks
        WHERE id = ANY ($1::bigint[]) AND lease_token = ANY ($2::text[])
        FOR UPDATE SKIP LOCKED
      ))
      RETURNING id
    )
    SELECT id, lease_token AS token, cancel_requested AS cancelled, id NOT IN (SELECT id FROM renewed) AS locked
    FROM $schema.scheduled_tasks
    WHERE id = ANY ($1::bigint[]) AND lease_token = ANY ($2::text[])`,
};

/** Waits its turn for those rows, which nobody can claim meanwhile. A busy row may be locked at every renewal. */
const RENEW_LOCKED = `
  UPDATE $schema.scheduled_tasks SET lease_until = greatest(lease_until, ${fromNow('$3')})
  WHERE id = ANY (ARRAY(
    SELECT id FROM $schema.scheduled_tasks
    WHERE id = ANY ($1::bigint[]) AND lease_token = ANY ($2::text[])
    ORDER BY id FOR UPDATE
  ))`;

interface Renewal {
  id: number;
  token: string;
  cancelled: boolean;
  locked: boolean;
}

const UNCLAIM = `
  UPDATE $schema.scheduled_tasks
  SET lease_token = NULL, lease_until = NULL,
      status  = CASE WHEN cut_off THEN status ELSE 'waiting' END,
      attempt = CASE WHEN cut_off THEN attempt ELSE attempt - 1 END
  WHERE name = ANY ($2::text[]) AND next_run_at <= $now AND lease_token = $1`;

const RELEASE = `
  UPDATE $schema.scheduled_tasks SET lease_token = NULL, lease_until = NULL WHERE id = $1 AND lease_token = $2`;

const SAVE_OUTPUT = `
  UPDATE $schema.scheduled_tasks task SET output = live.output
  FROM unnest($1::bigint[], $2::text[], $3::text[]) AS live (id, token, output)
  WHERE task.id = live.id AND task.lease_token = live.token AND task.status = 'running'`;

/** Takes, keeps and gives up leases. Each is one conditional statement, with no session state. */
@Injectable()
export class ClaimStore {
  constructor(
    @Inject(LAZY_CRON_OPTIONS) private readonly options: SchedulerOptions,
    private readonly database: Database,
  ) {}

  /** Recurring rows are taken only if they were due by `dueBy`. */
  claimDue(token: string, trigger: Trigger, wants: Want[], dueBy: number): Promise<Claim[]> {
    const values = [
      trigger,
      HOST,
      ...columns(wants, 'name', 'kind', 'count'),
      orNull(dueBy),
      ...columns(
        wants.map(({ after }): Partial<Claim> => after ?? {}),
        'dueAt',
        'id',
      ),
      wants.filter(({ relayed }) => relayed).map(({ name }) => name),
    ];
    return this.claim(CLAIM_DUE, token, values);
  }

  /** Claims a declared task whether or not it is due; nothing if it is running. */
  async claimNow(token: string, { name, kind }: Line): Promise<Claim | undefined> {
    const values = ['manual', HOST, name, kind];
    return (await this.claim(CLAIM_NOW, token, values))[0];
  }

  /** Stores one-offs as running; none if the task has been switched off. */
  claimNew(token: string, trigger: Trigger, name: string, payloads: (string | null)[]): Promise<Claim[]> {
    const values = [trigger, HOST, name, arrayParameter(payloads)];
    return this.claim(CLAIM_NEW, token, values);
  }

  claimQueued(token: string, jobs: QueuedRun[]): Promise<Claim[]> {
    const values = ['queue', HOST, ...columns(jobs, 'id', 'job')];
    return this.claim(CLAIM_QUEUED, token, values);
  }

  /** Extends the leases, and returns those that are still ours. */
  async renew(claims: Claim[]): Promise<Renewal[]> {
    const { lease } = this.options;
    const tokens = [...new Set(claims.map(({ token }) => token))];
    // Short enough to try again, on a new connection, before the lease ends.
    const patience = Math.max(lease / 4, 2 * SECOND);
    const rows = await this.database.query<Renewal>({ ...RENEW, patience }, [...columns(claims, 'id'), tokens, lease]);
    const locked = rows.filter((row) => row.locked).map(({ id }) => id);
    if (locked.length > 0) this.database.query(RENEW_LOCKED, [locked, tokens, lease]).catch(() => {});
    return rows;
  }

  /** Undoes a claim whose answer never arrived, so that it is not taken for a crash. */
  async unclaim(token: string, lines: Line[]): Promise<void> {
    await this.database.query(UNCLAIM, [token, ...columns(lines, 'name')]);
  }

  /** Gives up a lease that a completion kept. */
  async release({ id, token }: Claim): Promise<void> {
    await this.database.query(RELEASE, [id, token]);
  }

  async saveOutput(runs: { id: number; token: string; output: string }[]): Promise<void> {
    const inLockOrder = runs.toSorted((a, b) => a.id - b.id);
    await this.database.query(SAVE_OUTPUT, columns(inLockOrder, 'id', 'token', 'output'));
  }

  private async claim(statement: string | Statement, token: string, values: unknown[]): Promise<Claim[]> {
    const rows = await this.database.query<ClaimRow>(statement, [token, this.options.lease, ...values]);
    return rows.map((row) => toClaim(row, token));
  }
}
