import { Inject, Injectable } from '@nestjs/common';
import { Clock } from '../../common/clock.js';
import type { Sql } from '../../database/sql.js';
import { ALL_SETTINGS, Settings } from '../../settings/settings.service.js';
import { FURTHEST_COUNTED } from '../check-in/pace.policy.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import { INSTALL } from '../members/install.js';
import { RELEASE, type Release } from '../releases/release.js';
import { jsonRows, NOW, wholeMs } from '../row-shape.js';
import { Ledger, type Snapshot } from './ledger.js';
import { countAhead, IN_LINE } from './line.store.js';
import { ORDER } from './order.js';

export interface Wanted {
  installIds?: string[];
  keyHashes?: Buffer[];
  orderIds?: string[];
  /** Installs whose place in line is needed. */
  pollerIds?: string[];
  /** Whether to read every install that holds a slot. */
  holders?: boolean;
  /** How many to read from the front of the line, beyond one for each free slot. */
  spare?: number;
}

const front = (urgent: boolean) => `(
  SELECT id, urgent, ready_at, seq FROM $schema.member_installs
  WHERE ${IN_LINE} AND urgent = ${urgent} AND ready_at <= $now ORDER BY ready_at, seq LIMIT (SELECT size FROM page)
)`;

const INSTALL_IDS = '$1::uuid[]';
const KEY_HASHES = '$2::bytea[]';
const ORDER_IDS = '$3::uuid[]';
const POLLER_IDS = '$4::uuid[]';
const HOLDERS = '$5::boolean';
const SPARE = '$6::integer';
const SERVER_CAP = '$8::integer';

const READ = {
  prepared: true,
  text: `
    WITH RECURSIVE state AS (
      SELECT *, coalesce(run_cap, $7) AS cap FROM $schema.fleet_state WHERE one
    ), open AS (
      SELECT * FROM $schema.fleet_orders WHERE outcome IS NULL ORDER BY created_at
    ), callers AS (
      SELECT hash, install_id FROM $schema.member_keys
      WHERE hash = ANY (${KEY_HASHES}) AND (expires_at IS NULL OR expires_at > $now)
    ), involved AS (
      SELECT unnest(${INSTALL_IDS}) AS id
      UNION ALL SELECT install_id FROM callers
      UNION ALL SELECT install_id FROM open WHERE ${HOLDERS} OR expires_at <= $now
    ), page AS (
      SELECT greatest(0, cap - (SELECT count(*) FROM open WHERE expires_at > $now)) + ${SPARE} AS size FROM state
    ), front AS (
      SELECT * FROM (${front(true)} UNION ALL ${front(false)}) lines
      ORDER BY urgent DESC, ready_at, seq LIMIT (SELECT size FROM page)
    ), crowded AS (
      -- Each server that has installs waiting for it, found in one step however many they are.
      SELECT min(server) AS server FROM $schema.member_installs WHERE behind_server
      UNION ALL
      SELECT (SELECT min(server) FROM $schema.member_installs WHERE behind_server AND server > crowded.server)
      FROM crowded WHERE server IS NOT NULL
    ), waiters AS (
      SELECT waiter.id FROM crowded, LATERAL (
        SELECT id FROM $schema.member_installs WHERE behind_server AND server = crowded.server
        ORDER BY urgent DESC, ready_at, seq LIMIT greatest(${SERVER_CAP}, ${SPARE})
      ) waiter
      WHERE ${SERVER_CAP} > (
        SELECT count(*) FROM open WHERE server = crowded.server AND install_id NOT IN (SELECT id FROM involved)
      )
    ), installs AS (
      SELECT * FROM $schema.member_installs
      WHERE id = ANY (ARRAY(SELECT id FROM involved UNION ALL SELECT id FROM front UNION ALL SELECT id FROM waiters))
    ), orders AS (
      SELECT * FROM open
      UNION ALL
      SELECT * FROM $schema.fleet_orders
      WHERE id = ANY (${ORDER_IDS} || ARRAY(SELECT last_order_id FROM installs WHERE id = ANY (${INSTALL_IDS}))) AND outcome IS NOT NULL
    )
    SELECT ${wholeMs(NOW)} AS now, revision, cap AS "runCap", ${wholeMs('active_at')} AS "activeAt",
      ${ALL_SETTINGS} AS settings, catalog AS "catalogId",
      CASE WHEN catalog IS DISTINCT FROM $9 THEN
        ${jsonRows(`SELECT ${RELEASE.select('r')} FROM $schema.fleet_releases r ORDER BY product, version_key`)}
      END AS catalog,
      EXISTS (SELECT FROM $schema.fleet_alerts WHERE kind = 'head.stale' AND cleared_at IS NULL) AS "knownStale",
      ${jsonRows(`SELECT ${ORDER.select('orders')} FROM orders`)} AS orders,
      ${jsonRows(`SELECT ${INSTALL.select('installs')} FROM installs`)} AS installs,
      (SELECT id FROM front ORDER BY urgent DESC, ready_at, seq OFFSET (SELECT greatest(0, size - 1) FROM page)) AS horizon,
      (SELECT coalesce(json_object_agg(encode(hash, 'hex'), install_id), '{}') FROM callers) AS callers,
      (
        SELECT coalesce(json_object_agg(id, ${countAhead('me', FURTHEST_COUNTED)}), '{}')
        FROM installs me WHERE id = ANY (${POLLER_IDS})
      ) AS ahead
    FROM state`,
};

type Row = Omit<Snapshot, 'catalog'> & { catalogId: string; catalog: Release[] | null };

/** Reads, in one statement, all that a decision needs. Releases are read again only when one has changed. */
@Injectable()
export class SnapshotStore {
  private known: { id: string | null; releases: readonly Release[] } = { id: null, releases: [] };

  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  async read(sql: Sql, wanted: Wanted): Promise<Ledger> {
    const { installIds = [], keyHashes = [], orderIds = [], pollerIds = [], holders = false, spare = 0 } = wanted;
    const { known, options, settings } = this;
    const applySettings = settings.beginRead();
    const sentAt = Date.now();
    const [row] = await sql.query<Row>(READ, [
      installIds,
      keyHashes,
      orderIds,
      pollerIds,
      holders,
      spare,
      options.runCap,
      options.serverCap,
      known.id,
    ]);
    this.clock.observe(row!.now, sentAt);
    applySettings(row!.settings);
    const catalog = row!.catalog ?? known.releases;
    this.known = { id: row!.catalogId, releases: catalog };
    return new Ledger({ ...row!, catalog }, options, settings.timeZone, settings.mode === 'disabled');
  }
}
