import { Injectable } from '@nestjs/common';
import { ago, columns, fromNow, type Sql } from '../../database/sql.js';
import { NOW } from '../row-shape.js';
import { INSTALL, type Install, WHOLE_INSTALL } from './install.js';

const ROWS_PER_STATEMENT = 2000;

const INSERT = `
  WITH added AS (INSERT INTO $schema.member_installs ${WHOLE_INSTALL.insert('$1')} RETURNING id, url_key),
  unlisted AS (DELETE FROM $schema.unlicensed_installs WHERE url_key = ANY (ARRAY(SELECT url_key FROM added)))
  INSERT INTO $schema.member_contacts (install_id) SELECT id FROM added`;

const SAVE = `
  UPDATE $schema.member_installs stored SET ${WHOLE_INSTALL.assignments} FROM ${WHOLE_INSTALL.given('$1')}
  WHERE stored.id = given.id AND stored.id = ANY ($2::uuid[])`;

const ADD_KEYS = `
  INSERT INTO $schema.member_keys (install_id, hash, created_at) SELECT *, $now FROM unnest($1::uuid[], $2::bytea[])`;

const FIND_KEY = `
  SELECT install_id AS "installId", coalesce(expires_at > $now, true) AS "isLive" FROM $schema.member_keys WHERE hash = $1`;

/** A key that is already retiring keeps its earlier end. */
const RETIRE_KEYS = `
  UPDATE $schema.member_keys SET expires_at = least(expires_at, ${fromNow('$2', NOW)})
  WHERE install_id = $1`;

const LAST_PHASES = `
  SELECT server, (
    SELECT backup_phase FROM $schema.member_installs WHERE server = given.server AND server <> '' ORDER BY seq DESC LIMIT 1
  ) AS phase
  FROM unnest($1::text[]) AS given (server)`;

const DEAL_SLOTS = `UPDATE $schema.fleet_state SET slots_dealt = slots_dealt + $1 WHERE one RETURNING slots_dealt - $1 AS first`;

const FORGET_CLONES = `
  UPDATE $schema.member_installs SET clone_url = NULL, clone_seen_at = NULL
  WHERE id = ANY ($1::uuid[]) AND clone_seen_at < ${ago('$2')} RETURNING id`;

/** Writes need the fleet's lock. */
@Injectable()
export class InstallStore {
  load(sql: Sql, ids: string[]): Promise<Install[]> {
    return sql.query(
      `SELECT ${INSTALL.select('i')} FROM $schema.member_installs i WHERE id = ANY ($1::uuid[]) ORDER BY seq`,
      [ids],
    );
  }

  /** The installs that are enrolled at any of these addresses. */
  atAddresses(sql: Sql, urlKeys: string[]): Promise<Pick<Install, 'id' | 'name' | 'urlKey' | 'product'>[]> {
    return sql.query(
      `SELECT id, name, url_key AS "urlKey", product FROM $schema.member_installs WHERE url_key = ANY ($1::text[])`,
      [urlKeys],
    );
  }

  async insert(sql: Sql, installs: Install[]): Promise<void> {
    for (const rows of chunks(installs)) await sql.query(INSERT, [JSON.stringify(rows)]);
  }

  async save(sql: Sql, installs: Install[]): Promise<void> {
    for (const rows of chunks(installs)) await sql.query(SAVE, [JSON.stringify(rows), ...columns(rows, 'id')]);
  }

  async remove(sql: Sql, ids: string[]): Promise<void> {
    await sql.query(`DELETE FROM $schema.member_installs WHERE id = ANY ($1::uuid[])`, [ids]);
  }

  async addKeys(sql: Sql, keys: { id: string; hash: Buffer }[]): Promise<void> {
    for (const rows of chunks(keys)) await sql.query(ADD_KEYS, columns(rows, 'id', 'hash'));
  }

  async findKey(sql: Sql, hash: Buffer): Promise<{ installId: string; isLive: boolean } | undefined> {
    return (await sql.query<{ installId: string; isLive: boolean }>(FIND_KEY, [hash]))[0];
  }

  async retireKeys(sql: Sql, id: string, overlap: number): Promise<void> {
    await sql.query(RETIRE_KEYS, [id, overlap]);
  }

  async deleteKeys(sql: Sql, ids: string[]): Promise<void> {
    await sql.query(`DELETE FROM $schema.member_keys WHERE install_id = ANY ($1::uuid[])`, [ids]);
  }

  /** The backup phase of the newest install on each of these servers that has any. */
  async lastPhases(sql: Sql, servers: string[]): Promise<Map<string, number>> {
    const rows =
      servers.length > 0 ? await sql.query<{ server: string; phase: number | null }>(LAST_PHASES, [servers]) : [];
    return new Map(rows.flatMap(({ server, phase }) => (phase === null ? [] : [[server, phase]])));
  }

  /** Resolves with the number of the first of `count` new slots. */
  async dealSlots(sql: Sql, count: number): Promise<number> {
    return (await sql.query<{ first: number }>(DEAL_SLOTS, [count]))[0]!.first;
  }

  /** Of `ids`, those whose copy has not been seen for `after`, which are no longer flagged. */
  async forgetClones(sql: Sql, ids: string[], after: number): Promise<string[]> {
    return (await sql.query<{ id: string }>(FORGET_CLONES, [ids, after])).map(({ id }) => id);
  }
}

function* chunks<Row>(rows: Row[]): Generator<Row[]> {
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT)
    yield rows.slice(start, start + ROWS_PER_STATEMENT);
}
