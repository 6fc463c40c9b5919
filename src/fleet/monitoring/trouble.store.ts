import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.service.js';
import { ago } from '../../database/sql.js';
import type { Install } from '../members/install.js';
import type { Release } from '../releases/release.js';
import { wholeMs } from '../row-shape.js';
import { scan } from '../scan.js';

/** An install in trouble, and the instant that the trouble is counted from or to. */
export interface Troubled {
  id: string;
  name: string;
  at: number;
}

/** SQL for whether an install is meant to back up. */
export const BACKS_UP = `status = 'active' AND backups <> 'false' AND (accepts IS NULL OR accepts ? 'backup')`;

const troubled = (at: string, extra: string, join: string, condition: string) => `
  SELECT i.id, name, ${wholeMs(at)} AS at ${extra} FROM $schema.member_installs i ${join}
  WHERE status = 'active' AND ${condition} ORDER BY seq`;

const HEALTH = 'JOIN $schema.member_health ON install_id = i.id AND probe';
const CONTACT = 'JOIN $schema.member_contacts contact ON contact.install_id = i.id';
const LAST_HEARD = 'coalesce(seen_at, enrolled_at)';
const LAST_SAFE = 'greatest(last_backup_at, backups_since)';

const DOWN = troubled('down_since', ', url, error', HEALTH, 'down_since IS NOT NULL');
const CERTIFICATES = troubled('cert_expires_at', '', HEALTH, `cert_expires_at < ${ago('$1')}`);
const LICENSES = troubled('license_expires_at', '', '', `license_expires_at < ${ago('$1')}`);
const SILENT = troubled(LAST_HEARD, ', seen_at IS NULL AS never', CONTACT, `${LAST_HEARD} < ${ago('$1')}`);

const UNBACKED = troubled(
  LAST_SAFE,
  ', backups, time_zone AS "timeZone"',
  '',
  `${BACKS_UP} AND ${LAST_SAFE} < ${ago(`coalesce((backups ->> 'every')::float8, $1)`)}`,
);

/** Reported once half of the overlap has gone, which leaves the other half to act in. */
const UNUSED_KEYS = troubled(
  'newest.created_at',
  '',
  `${CONTACT} JOIN (
    SELECT install_id, max(id) AS id, max(created_at) AS created_at, max(expires_at) AS overlap_ends
    FROM $schema.member_keys GROUP BY install_id
  ) newest ON newest.install_id = i.id`,
  `contact.key_id < newest.id AND (overlap_ends IS NULL OR $now >= newest.created_at + (overlap_ends - newest.created_at) / 2)`,
);

const IS_STARVED = `
  SELECT EXISTS (
    SELECT FROM $schema.member_installs WHERE holds_ring AND product = $1 AND version_key < $2 AND ready_at < ${ago('$4')}
  ) AND NOT EXISTS (
    SELECT FROM (SELECT closed_at FROM $schema.fleet_orders WHERE release_id = $3 ORDER BY seq DESC LIMIT 100) latest
    WHERE closed_at IS NULL OR closed_at > ${ago('$4')}
  ) AS starved`;

/** Finds the installs that each lasting alert is about. */
@Injectable()
export class TroubleStore {
  constructor(private readonly database: Database) {}

  down(): Promise<(Troubled & { url: string; error: string })[]> {
    return scan(this.database, DOWN);
  }

  expiringCertificates(within: number): Promise<Troubled[]> {
    return scan(this.database, CERTIFICATES, [-within]);
  }

  expiringLicenses(within: number): Promise<Troubled[]> {
    return scan(this.database, LICENSES, [-within]);
  }

  silent(after: number): Promise<(Troubled & { never: boolean })[]> {
    return scan(this.database, SILENT, [after]);
  }

  /** Those with no good backup in one period, of which some are overdue. */
  unbacked(fleetEvery: number): Promise<(Troubled & Pick<Install, 'backups' | 'timeZone'>)[]> {
    return scan(this.database, UNBACKED, [fleetEvery]);
  }

  unusedKeys(): Promise<Troubled[]> {
    return scan(this.database, UNUSED_KEYS);
  }

  /** Whether an install has been ready for `release` for `after`, and all that time it has had no order. */
  async isStarved({ product, versionKey, id }: Release, after: number): Promise<boolean> {
    return (await this.database.query<{ starved: boolean }>(IS_STARVED, [product, versionKey, id, after]))[0]!.starved;
  }
}
