import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.service.js';
import type { Sql } from '../../database/sql.js';
import { NOW, wholeMs } from '../row-shape.js';

/** The rows of the index `member_installs_line`. */
export const IN_LINE = 'ready_at IS NOT NULL AND NOT behind_server';

/** SQL for how many, up to `limit`, stand before the install in row `me`. */
export function countAhead(me: string, limit: number): string {
  const before = `(ready_at, seq) < (coalesce(${me}.waiting_since, ${me}.ready_at, $now), ${me}.seq)`;
  const line = (urgent: boolean, applies: string, bound: string) => `(
    SELECT FROM $schema.member_installs
    WHERE ${IN_LINE} AND urgent = ${urgent} AND ${applies} AND ready_at <= $now AND ${bound} ORDER BY ready_at, seq LIMIT ${limit}
  )`;
  return `(SELECT count(*) FROM (
    ${line(true, `${me}.urgent`, before)} UNION ALL
    ${line(true, `NOT ${me}.urgent`, 'true')} UNION ALL
    ${line(false, `NOT ${me}.urgent`, before)}
  ) ahead)`;
}

const nextReady = (urgent: boolean) =>
  `(SELECT min(ready_at) FROM $schema.member_installs WHERE ${IN_LINE} AND urgent = ${urgent} AND ready_at > $now)`;

const NEXT_DUE = `
  SELECT ${wholeMs(`least(
    (SELECT min(expires_at) FROM $schema.fleet_orders WHERE outcome IS NULL),
    CASE WHEN $1 THEN least(${nextReady(true)}, ${nextReady(false)}) END
  )`)} AS at`;

const WAKE = `ready_at = least(ready_at, ${NOW})`;

const WAKE_FOR_RELEASE = `
  UPDATE $schema.member_installs SET ${WAKE}, urgent = urgent OR $4, holds_ring = true
  WHERE product = $1 AND version_key < $2 AND ($3::text[] IS NULL OR ring = ANY ($3)) AND status = 'active' AND auto_update`;

const ADOPT_POLICY = `UPDATE $schema.fleet_state SET policy = $1 WHERE one`;

/** Waking an install only makes admission look at it; the decision stays admission's. */
@Injectable()
export class LineStore {
  constructor(private readonly database: Database) {}

  /** `rings` is `null` for all of them. */
  async wakeForRelease(sql: Sql, product: string, versionKey: string, rings: string[] | null, critical: boolean) {
    await sql.query(WAKE_FOR_RELEASE, [product, versionKey, rings, critical]);
  }

  async policy(): Promise<string | null> {
    const statement = 'SELECT policy FROM $schema.fleet_state WHERE one';
    return (await this.database.query<{ policy: string | null }>(statement))[0]!.policy;
  }

  /** Every place in line was worked out from the old options. */
  async adoptPolicy(sql: Sql, policy: string, wakeAll: boolean): Promise<void> {
    await sql.query(ADOPT_POLICY, [policy]);
    if (wakeAll) await sql.query(`UPDATE $schema.member_installs SET ${WAKE} WHERE status = 'active'`);
  }

  /** `null` returns to the option. */
  async setRunCap(sql: Sql, runCap: number | null): Promise<void> {
    await sql.query('UPDATE $schema.fleet_state SET run_cap = $1 WHERE one', [runCap]);
  }

  /** When the next order expires or, if there is room for it, the next install comes due. */
  async nextDueAt(hasRoom: boolean): Promise<number> {
    return (await this.database.query<{ at: number | null }>(NEXT_DUE, [hasRoom]))[0]!.at ?? Infinity;
  }

  async countAhead(id: string): Promise<number> {
    const statement = `SELECT ${countAhead('me', 1_000_000)} AS ahead FROM $schema.member_installs me WHERE id = $1`;
    return (await this.database.query<{ ahead: number }>(statement, [id]))[0]?.ahead ?? 0;
  }
}
