import { Injectable } from '@nestjs/common';
import { Batcher } from '../../common/batcher.js';
import { Database } from '../../database/database.service.js';
import { columns } from '../../database/sql.js';
import { despiteDeadlock } from '../deadlock.js';
import { DEFAULT_PRODUCT } from '../releases/release.js';
import { latestVersion } from '../releases/release.store.js';

const MOST_UNLICENSED = 1000;

export interface UnlicensedInstall {
  url: string;
  version: string;
  firstSeenAt: Date;
  lastSeenAt: Date;
}

interface Sighting {
  urlKey: string;
  url: string;
  version: string;
}

const RECORD = `
  WITH given AS (
    SELECT DISTINCT ON (url_key) *, EXISTS (SELECT FROM $schema.unlicensed_installs WHERE url_key = given.url_key) AS known
    FROM unnest($1::text[], $2::text[], $3::text[]) AS given (url_key, url, version)
  ), listed AS (
    INSERT INTO $schema.unlicensed_installs (url_key, url, version, first_seen_at, last_seen_at)
    SELECT url_key, url, version, $now, $now FROM (
      SELECT * FROM given WHERE known
      UNION ALL (
        SELECT * FROM given WHERE NOT known
        LIMIT greatest(0, ${MOST_UNLICENSED} - (SELECT count(*) FROM $schema.unlicensed_installs))
      )
    ) kept
    ON CONFLICT (url_key) DO UPDATE SET url = excluded.url, version = excluded.version, last_seen_at = $now
  )
  SELECT ${latestVersion(`'${DEFAULT_PRODUCT}'`)} AS latest`;

/** Installs that check in with no key. Once the list is full, new ones are answered and not listed. */
@Injectable()
export class UnlicensedStore {
  private readonly batches = new Batcher(async (sightings: Sighting[]) => {
    const values = columns(sightings, 'urlKey', 'url', 'version');
    const [row] = await despiteDeadlock(() => this.database.query<{ latest: string | null }>(RECORD, values));
    return sightings.map(() => row!.latest);
  });

  constructor(private readonly database: Database) {}

  /** Resolves with the latest version. */
  record(sighting: Sighting): Promise<string | null> {
    return this.batches.add(sighting);
  }

  list(): Promise<UnlicensedInstall[]> {
    return this.database.query(`
      SELECT url, version, first_seen_at AS "firstSeenAt", last_seen_at AS "lastSeenAt"
      FROM $schema.unlicensed_installs ORDER BY last_seen_at DESC, url_key`);
  }
}
