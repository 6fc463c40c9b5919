import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.service.js';
import type { InstallStatus } from '../members/install.js';
import type { AlertKind } from '../monitoring/alert.js';
import { BACKS_UP } from '../monitoring/trouble.store.js';
import type { Release } from '../releases/release.js';
import { takesVersion } from '../releases/release.store.js';
import { jsonRows, wholeMs } from '../row-shape.js';
import { scan } from '../scan.js';

export interface Census {
  groups: {
    product: string;
    version: string | null;
    status: InstallStatus;
    installs: number;
    ready: number;
    backingUp: number;
    backedUpToday: number;
    neverBackedUp: number;
  }[];
  alerts: { kind: AlertKind; count: number }[];
  unlicensed: number;
  runCapOverridden: boolean;
}

export const STANDINGS = ['updated', 'updating', 'waiting', 'failed', 'unreachable', 'excluded'] as const;

/** Where an install stands with one release. `excluded`: pinned, skipped, switched off, or of no comparable version. */
export type Standing = (typeof STANDINGS)[number];

export interface StandingCount {
  ring: string | null;
  standing: Standing;
  installs: number;
  /** When the last of them can start, as far as is known. */
  lastReadyAt: number | null;
}

const CENSUS = `
  SELECT ${jsonRows(`
    SELECT product, version, status, count(*) AS installs, count(*) FILTER (WHERE ready_at <= $now) AS ready,
      count(*) FILTER (WHERE backs_up) AS "backingUp",
      count(*) FILTER (WHERE backs_up AND last_backup_at > (SELECT $now - interval '24 hours')) AS "backedUpToday",
      count(*) FILTER (WHERE backs_up AND last_backup_at IS NULL) AS "neverBackedUp"
    FROM (
      SELECT product, version, version_key, status, ready_at, last_backup_at, ${BACKS_UP} AS backs_up
      FROM $schema.member_installs OFFSET 0
    ) installs
    GROUP BY product, version_key, version, status ORDER BY product, version_key DESC NULLS LAST, version`)} AS groups,
    ${jsonRows('SELECT kind, count(*) FROM $schema.fleet_alerts WHERE cleared_at IS NULL GROUP BY kind ORDER BY kind')} AS alerts,
    (SELECT count(*) FROM $schema.unlicensed_installs) AS unlicensed,
    (SELECT run_cap IS NOT NULL FROM $schema.fleet_state) AS "runCapOverridden"`;

const STANDING_COUNTS = `
  SELECT ring, CASE
      WHEN id IN (SELECT install_id FROM $schema.fleet_orders WHERE outcome IS NULL AND release_id = $3) THEN 'updating'
      WHEN version_key >= $2 THEN 'updated'
      WHEN version_key IS NULL OR NOT (holds_ring OR ${takesVersion('$2')}) OR license_expires_at < $5 THEN 'excluded'
      WHEN declined ? $2 OR tried_version = $4 THEN 'failed'
      WHEN misses > 0 THEN 'unreachable'
      ELSE 'waiting'
    END AS standing,
    count(*) AS installs, ${wholeMs('max(ready_at) FILTER (WHERE holds_ring)')} AS "lastReadyAt"
  FROM $schema.member_installs WHERE product = $1 GROUP BY 1, 2`;

/** Counts over the whole fleet, each in one pass. */
@Injectable()
export class CensusStore {
  constructor(private readonly database: Database) {}

  async census(): Promise<Census> {
    return (await scan<Census>(this.database, CENSUS))[0]!;
  }

  /** A licence that expired before `lapsedBefore` gets no updates. */
  standings({ product, versionKey, id, version }: Release, lapsedBefore: number): Promise<StandingCount[]> {
    return scan(this.database, STANDING_COUNTS, [product, versionKey, id, version, new Date(lapsedBefore)]);
  }

  async releaseNotes(): Promise<Map<number, string>> {
    const statement = 'SELECT id, notes FROM $schema.fleet_releases WHERE notes IS NOT NULL';
    return new Map(
      (await this.database.query<{ id: number; notes: string }>(statement)).map(({ id, notes }) => [id, notes]),
    );
  }
}
