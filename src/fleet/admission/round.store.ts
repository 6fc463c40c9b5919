import { Injectable } from '@nestjs/common';
import { SECOND } from '../../common/duration.js';
import { Database } from '../../database/database.service.js';
import { ago, fromEpochMs, type Sql } from '../../database/sql.js';
import { HEAD_ACTOR, insertAudit } from '../audit.store.js';
import { INSTALL_PROGRESS } from '../members/install.js';
import { ALERTS_CHANGED, changeAlerts } from '../monitoring/alert.store.js';
import type { Release } from '../releases/release.js';
import { jsonRows, RowShape } from '../row-shape.js';
import type { Ledger } from './ledger.js';
import { ORDER, ORDER_PROGRESS } from './order.js';

/** All that sending a nudge needs. */
export interface Nudge {
  orderId: string;
  installId: string;
  kind: string;
  url: string;
  /** Of the install's live keys, in hexadecimal. */
  keyHashes: string[];
}

export interface Written {
  /** `false`: the fleet changed after the snapshot, and nothing was written. */
  won: boolean;
  alerted: boolean;
  nudges: Nudge[];
}

/** A round with nothing else to write still shows, this often, that the head is up. */
const SIGN_OF_LIFE = 30 * SECOND;

const VERDICT = new RowShape<Pick<Release, 'id' | 'state' | 'failed'>>({
  id: 'integer',
  state: 'text',
  failed: 'jsonb',
});

const WON = 'EXISTS (SELECT FROM won)';

/** `= ANY` keeps a plan that was made for a small table from scanning a large one. */
const update = (table: string, shape: Pick<RowShape<object>, 'given' | 'assignments'>, rows: string, ids: string) => `
  UPDATE $schema.${table} stored SET ${shape.assignments} FROM ${shape.given(rows)}
  WHERE stored.id = given.id AND stored.id = ANY (${ids}::uuid[]) AND ${WON}`;

const nudgesFor = (orders: string) => `
  SELECT orders.id AS "orderId", install_id AS "installId", kind, install.url, ARRAY(
    SELECT encode(hash, 'hex') FROM $schema.member_keys
    WHERE install_id = orders.install_id AND (expires_at IS NULL OR expires_at > $now)
  ) AS "keyHashes"
  FROM ${orders} orders, LATERAL (
    SELECT nudge_url AS url FROM $schema.member_installs WHERE id = orders.install_id AND nudge_url IS NOT NULL LIMIT 1
  ) install
  WHERE nudge = 'pending'`;

/**
 * The cap's lock. Every change to the fleet raises the revision, so if it is still the one that the snapshot had, the
 * orders counted there are still all that are open. A writer that has to wait for the row checks it again afterwards.
 */
const WRITE = {
  prepared: true,
  text: `
    WITH won AS (
      UPDATE $schema.fleet_state SET
        revision = revision + 1,
        active_at = ${fromEpochMs('$2')},
        first_at = coalesce(first_at, $now),
        resumed_at = CASE WHEN $3 THEN $now ELSE resumed_at END,
        catalog = CASE WHEN $9::text = '[]' THEN catalog ELSE gen_random_uuid() END
      WHERE one AND revision = $1 RETURNING 1
    ), installs AS (${update('member_installs', INSTALL_PROGRESS, '$4', '$5')}
    ), orders AS (${update('fleet_orders', ORDER_PROGRESS, '$6', '$7')}
    ), created AS (
      INSERT INTO $schema.fleet_orders ${ORDER.insert('$8')} WHERE ${WON} RETURNING id, install_id, kind, nudge
    ), releases AS (
      UPDATE $schema.fleet_releases stored SET state = given.state, failed = given.failed FROM ${VERDICT.given('$9')}
      WHERE stored.id = given.id AND ${WON}
    ), notes AS (${insertAudit(`'${HEAD_ACTOR}'`, '$10')} WHERE ${WON}
    ), ${changeAlerts('$11', WON)}
    SELECT ${WON} AS won, ${ALERTS_CHANGED} AS alerted, ${jsonRows(nudgesFor('created'))} AS nudges`,
};

const UNSENT_NUDGES = nudgesFor(`(
  SELECT * FROM $schema.fleet_orders WHERE outcome IS NULL AND picked_up_at IS NULL AND created_at < ${ago('$1')}
)`);

const RECORD_NUDGE = {
  prepared: true,
  text: 'UPDATE $schema.fleet_orders SET nudge = $2, nudge_ms = $3 WHERE id = $1',
};

const CANCEL = `
  UPDATE $schema.fleet_orders SET outcome = 'cancelled', inferred = true, closed_at = $now
  WHERE install_id = ANY ($1::uuid[]) AND outcome IS NULL RETURNING install_id AS id`;

@Injectable()
export class RoundStore {
  constructor(private readonly database: Database) {}

  /** Writes all of a round or none of it, in one statement. */
  async write(sql: Sql, ledger: Ledger): Promise<Written> {
    const { changedInstalls: installs, changedOrders: orders, opened, notes, now, snapshot } = ledger;
    const lists = [opened, [...ledger.revised], notes, [...ledger.alerts.values()]];
    const isQuiet = [installs, orders, ...lists].every((list) => list.length === 0);
    if (isQuiet && now - (snapshot.activeAt ?? -Infinity) < SIGN_OF_LIFE)
      return { won: true, alerted: false, nudges: [] };
    const [written] = await sql.query<Written>(WRITE, [
      snapshot.revision,
      now,
      ledger.resumed,
      ...[installs, orders].flatMap((rows) => [JSON.stringify(rows), rows.map(({ id }) => id)]),
      ...lists.map((list) => JSON.stringify(list)),
    ]);
    return written!;
  }

  /** The nudges of heads that died between a commit and its nudge. */
  unsentNudges(olderThan: number): Promise<Nudge[]> {
    return this.database.query<Nudge>(UNSENT_NUDGES, [olderThan]);
  }

  async recordNudge(orderId: string, accepted: boolean, ms: number): Promise<void> {
    await this.database.query(RECORD_NUDGE, [orderId, accepted ? 'accepted' : 'failed', Math.round(ms)]);
  }

  /** Under the lock. Resolves with the installs that had an open order. */
  async cancelOrders(sql: Sql, installIds: string[]): Promise<string[]> {
    return (await sql.query<{ id: string }>(CANCEL, [installIds])).map(({ id }) => id);
  }
}
