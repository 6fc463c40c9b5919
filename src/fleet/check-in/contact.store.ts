import { Injectable } from '@nestjs/common';
import { Batcher } from '../../common/batcher.js';
import { Database } from '../../database/database.service.js';
import { columns } from '../../database/sql.js';
import type { Order } from '../admission/order.js';
import { despiteDeadlock } from '../deadlock.js';
import type { Install } from '../members/install.js';
import type { Release } from '../releases/release.js';
import { latestVersion } from '../releases/release.store.js';
import { NOW, wholeMs } from '../row-shape.js';

export interface Contact {
  keyHash: Buffer;
  urlKey: string;
  /** JSON. `null` keeps the last. */
  facts: string | null;
}

export type OpenOrder = Pick<Order, 'id' | 'kind' | 'version' | 'backupFirst'> &
  Partial<Pick<Release, 'url' | 'sha256'>>;

/** What an ordinary check-in needs to know. */
export interface Caller extends Pick<
  Install,
  'id' | 'version' | 'accepts' | 'status' | 'licenseExpiresAt' | 'readyAt'
> {
  now: number;
  isClone: boolean;
  polls: boolean;
  isWaiting: boolean;
  latestVersion: string | null;
  order: OpenOrder | null;
}

/** `LIMIT 1` and `= ANY` keep each lookup on its index, whatever size the tables had when the plan was made. */
const RECORD = {
  prepared: true,
  text: `
    WITH callers AS MATERIALIZED (
      SELECT given.n, given.facts, key.id AS key_id, install.*, install.url_key <> given.url_key AS is_clone
      FROM unnest($1::bytea[], $2::text[], $3::text[])
        WITH ORDINALITY AS given (hash, url_key, facts, n),
      LATERAL (
        SELECT id, install_id FROM $schema.member_keys
        WHERE hash = given.hash AND (expires_at IS NULL OR expires_at > $now) LIMIT 1
      ) key,
      LATERAL (
        SELECT id, url_key, product, version, accepts, status, license_expires_at, ready_at, waiting_since, last_order_id,
          nudge_url IS NULL OR unreachable_until IS NOT NULL AS polls
        FROM $schema.member_installs WHERE id = key.install_id LIMIT 1
      ) install
    ), seen AS (
      UPDATE $schema.member_contacts contact SET
        seen_at = $now, key_id = greatest(contact.key_id, callers.key_id), facts = coalesce(callers.facts, contact.facts)
      FROM callers
      WHERE install_id = callers.id AND NOT is_clone AND install_id = ANY (ARRAY(SELECT id FROM callers))
    )
    SELECT n, id, version, accepts, status, polls, is_clone AS "isClone", waiting_since IS NOT NULL AS "isWaiting",
      ${wholeMs(NOW)} AS now, ${wholeMs('license_expires_at')} AS "licenseExpiresAt", ${wholeMs('ready_at')} AS "readyAt",
      ${latestVersion('callers.product')} AS "latestVersion",
      CASE WHEN last_order_id IS NOT NULL THEN (
        SELECT json_build_object(
          'id', o.id, 'kind', kind, 'version', o.version, 'backupFirst', backup_first, 'url', url, 'sha256', sha256
        )
        FROM $schema.fleet_orders o
        LEFT JOIN LATERAL (SELECT url, sha256 FROM $schema.fleet_releases WHERE id = o.release_id LIMIT 1) r ON true
        WHERE o.id = last_order_id AND outcome IS NULL
      ) END AS "order"
    FROM callers`,
};

/** Records check-ins. Those that arrive together share one statement, and each is answered after its commit. */
@Injectable()
export class ContactStore {
  private readonly batches = new Batcher(async (contacts: Contact[]) => {
    const rows = await despiteDeadlock(() =>
      this.database.query<Caller & { n: number }>(RECORD, columns(contacts, 'keyHash', 'urlKey', 'facts')),
    );
    const callers: (Caller | undefined)[] = [];
    for (const row of rows) callers[row.n - 1] = row;
    return callers;
  });

  constructor(private readonly database: Database) {}

  /** `undefined` for a key that is wrong, revoked or retired. A clone leaves no trace on the install's contact. */
  record(contact: Contact): Promise<Caller | undefined> {
    return this.batches.add(contact);
  }
}
