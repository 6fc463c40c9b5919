import { Inject, Injectable } from '@nestjs/common';
import { DAY } from '../common/duration.js';
import { Database } from '../database/database.service.js';
import { ago } from '../database/sql.js';
import type { RetentionRule } from '../scheduler/history/housekeeping.service.js';
import { FLEET_OPTIONS, type FleetSettings } from './fleet.options.js';

const BATCH = 10_000;
const UNLICENSED_KEPT = 30 * DAY;

@Injectable()
export class FleetRetentionStore {
  readonly rules: RetentionRule[];

  constructor(
    @Inject(FLEET_OPTIONS) { retention }: FleetSettings,
    private readonly database: Database,
  ) {
    this.rules = [
      this.rule('fleet_audit', 'id', 'at', retention.audit),
      this.rule('fleet_alerts', 'id', 'cleared_at', retention.audit, `cleared_at IS NOT NULL AND unsent = '{}'`),
      this.rule('fleet_orders', 'seq', 'closed_at', retention.orders, 'outcome IS NOT NULL'),
      this.rule('member_probes', 'at', 'at', retention.probes),
      this.rule('unlicensed_installs', 'url_key', 'last_seen_at', UNLICENSED_KEPT),
      this.rule('enrollment_tokens', 'expires_at', 'expires_at', 0),
      this.rule('member_keys', 'expires_at', 'expires_at', 0, 'expires_at IS NOT NULL'),
    ];
  }

  /** It looks only at the first rows in `order`, so that finding nothing to delete costs one batch. */
  private rule(table: string, order: string, time: string, maxAge: number, condition = 'true'): RetentionRule {
    const statement = `
      WITH deleted AS (
        DELETE FROM $schema.${table} WHERE ctid = ANY (ARRAY(
          SELECT ctid FROM (SELECT ctid, ${time} FROM $schema.${table} WHERE ${condition} ORDER BY ${order} LIMIT ${BATCH}) oldest
          WHERE ${time} < ${ago('$1')}
        )) RETURNING 1
      )
      SELECT count(*) FROM deleted`;
    return async () => (await this.database.query<{ count: number }>(statement, [maxAge]))[0]!.count;
  }
}
