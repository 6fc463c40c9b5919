import { Injectable } from '@nestjs/common';
import { Database } from '../database/database.service.js';
import { columns, epochMs, fromNow, type Sql } from '../database/sql.js';
import type { Notice } from './notice.js';

/** Where notices go. Each destination is a queue of its own, delivered in order. */
export interface Destination {
  channel: string;
  recipients: string;
}

export interface Claimed {
  id: number;
  attempts: number;
  notice: Notice;
}

export interface Backlog extends Destination {
  waiting: number;
  /** Milliseconds until the next try; zero or less when it is due. */
  dueIn: number;
  lastError: string | null;
}

const OF_DESTINATION = 'channel = $1 AND recipients = $2';

const ADD = `
  INSERT INTO $schema.outbox (channel, recipients, notice, created_at, next_try_at)
  SELECT *, $now, $now FROM unnest($1::text[], $2::text[], $3::text[])`;

const BACKLOG = `
  SELECT channel, recipients, count(*) AS waiting, max(last_error) AS "lastError",
    ${epochMs('max(next_try_at)')} - ${epochMs('$now')} AS "dueIn"
  FROM $schema.outbox WHERE channel = ANY ($1::text[])
  GROUP BY channel, recipients`;

/**
 * Nothing is claimed while any row of the destination is leased or backing off, which keeps a recovery behind its
 * alert. Of two replicas that both pass that test, the second waits for the row locks and then finds the rows leased.
 */
const CLAIM = `
  UPDATE $schema.outbox SET next_try_at = ${fromNow('$4')}, attempts = attempts + 1
  WHERE ${OF_DESTINATION} AND next_try_at <= $now
    AND id = ANY (ARRAY(SELECT id FROM $schema.outbox WHERE ${OF_DESTINATION} ORDER BY id LIMIT $3 FOR UPDATE))
    AND NOT EXISTS (SELECT FROM $schema.outbox WHERE ${OF_DESTINATION} AND next_try_at > $now)
  RETURNING id, attempts, notice`;

const REMOVE = `DELETE FROM $schema.outbox WHERE ${OF_DESTINATION} AND id = ANY ($3::bigint[])`;

const POSTPONE = `
  UPDATE $schema.outbox SET next_try_at = ${fromNow('$4')}, last_error = $5
  WHERE ${OF_DESTINATION} AND id = ANY ($3::bigint[])`;

const EXPIRE = `
  WITH expired AS (
    DELETE FROM $schema.outbox
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM $schema.outbox WHERE created_at < ${fromNow('$1')} LIMIT 10000))
    RETURNING 1
  )
  SELECT count(*) FROM expired`;

@Injectable()
export class OutboxStore {
  constructor(private readonly database: Database) {}

  async add(sql: Sql, entries: (Destination & { notice: Notice })[]): Promise<void> {
    const notices = entries.map(({ notice }) => JSON.stringify(notice));
    await sql.query(ADD, [...columns(entries, 'channel', 'recipients'), notices]);
  }

  backlog(channels: string[]): Promise<Backlog[]> {
    return this.database.query<Backlog>(BACKLOG, [channels]);
  }

  async claim({ channel, recipients }: Destination, limit: number, lease: number): Promise<Claimed[]> {
    type Row = Omit<Claimed, 'notice'> & { notice: string };
    const rows = await this.database.query<Row>(CLAIM, [channel, recipients, limit, lease]);
    return rows
      .toSorted((a, b) => a.id - b.id)
      .map((row) => {
        const notice = JSON.parse(row.notice) as Notice;
        return { ...row, notice: { ...notice, at: new Date(notice.at) } };
      });
  }

  async remove({ channel, recipients }: Destination, ids: number[]): Promise<void> {
    await this.database.query(REMOVE, [channel, recipients, ids]);
  }

  async postpone({ channel, recipients }: Destination, ids: number[], wait: number, error: string): Promise<void> {
    await this.database.query(POSTPONE, [channel, recipients, ids, wait, error]);
  }

  /** Deletes a batch of the notices older than `maxAge`, and resolves with how many. */
  async expire(maxAge: number): Promise<number> {
    const [expired] = await this.database.query<{ count: number }>(EXPIRE, [-maxAge]);
    return expired!.count;
  }
}
