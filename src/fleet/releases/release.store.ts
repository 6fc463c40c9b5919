import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.service.js';
import { fromEpochMs, type Sql } from '../../database/sql.js';
import { NOW } from '../row-shape.js';
import { RELEASE, type Release } from './release.js';
import type { RingFacts } from './rings.policy.js';

export type NewRelease = Pick<
  Release,
  'product' | 'version' | 'versionKey' | 'critical' | 'required' | 'url' | 'sha256' | 'ring'
> & {
  notes: string | null;
};

const NEW_CATALOG = 'catalog AS (UPDATE $schema.fleet_state SET catalog = gen_random_uuid() WHERE one)';

const INSERT = `
  WITH ${NEW_CATALOG}
  INSERT INTO $schema.fleet_releases AS r
    (product, version, version_key, critical, required, url, sha256, ring, notes, state, published_at, moved_at)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'active', ${NOW}, ${NOW})
  RETURNING ${RELEASE.select('r')}`;

const SAVE = `
  WITH ${NEW_CATALOG}
  UPDATE $schema.fleet_releases
  SET state = $2, ring = $3, failed = $4, baking_since = ${fromEpochMs('$5')}, moved_at = ${fromEpochMs('$6')}
  WHERE id = $1`;

/** SQL for whether an install would ever take the version whose key is `key`. */
export function takesVersion(key: string): string {
  return `(status = 'active' AND auto_update AND pinned_version IS NULL AND declined ->> ${key} IS DISTINCT FROM 'skipped'
    AND (accepts IS NULL OR accepts ? 'update'))`;
}

const inRing = (condition: string) =>
  `EXISTS (SELECT FROM $schema.member_installs WHERE product = $1 AND ring = $2 AND ${condition})`;

const RING_FACTS = `
  SELECT ${inRing('holds_ring AND version_key < $3')} AS waiting, ${inRing('version_key >= $3')} AS updated,
    ${inRing(`version_key < $3 AND ${takesVersion('$3')}`)} AS behind`;

/** SQL for the newest version of `product` that has not been recalled. */
export function latestVersion(product: string): string {
  return `(
    SELECT version FROM $schema.fleet_releases
    WHERE product = ${product} AND state <> 'recalled' ORDER BY version_key DESC LIMIT 1
  )`;
}

/** Writes need the fleet's lock. */
@Injectable()
export class ReleaseStore {
  constructor(private readonly database: Database) {}

  /** Lowest version first. */
  catalog(sql: Sql = this.database): Promise<Release[]> {
    return sql.query(`SELECT ${RELEASE.select('r')} FROM $schema.fleet_releases r ORDER BY product, version_key`);
  }

  async insert(sql: Sql, release: NewRelease): Promise<Release> {
    const { product, version, versionKey, critical, required, url, sha256, ring, notes } = release;
    const values = [product, version, versionKey, critical, required, url, sha256, ring, notes];
    return (await sql.query<Release>(INSERT, values))[0]!;
  }

  async save(sql: Sql, { id, state, ring, failed, bakingSince, movedAt }: Release): Promise<void> {
    await sql.query(SAVE, [id, state, ring, JSON.stringify(failed), bakingSince, movedAt]);
  }

  async ringFacts(sql: Sql, { product, versionKey }: Release, ring: string): Promise<RingFacts> {
    return (await sql.query<RingFacts>(RING_FACTS, [product, ring, versionKey]))[0]!;
  }
}
