import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { check } from '../../common/check.js';
import type { Page } from '../../common/page.js';
import { Database } from '../../database/database.service.js';
import { ago } from '../../database/sql.js';
import { ORDER_KINDS, type OrderKind } from '../../protocol/messages.js';
import type { Order, OrderOutcome } from '../admission/order.js';
import { Conditions, newestFirstShape, pageOf } from '../listing.js';
import { wholeMs } from '../row-shape.js';
import { scan } from '../scan.js';

/** One order: its nudge, and how it went. */
export interface Rung extends Pick<
  Order,
  'id' | 'installId' | 'kind' | 'version' | 'fromVersion' | 'backupFirst' | 'nudge' | 'inferred'
> {
  seq: number;
  name: string;
  /** `offered` and `running` hold a slot. */
  status: 'offered' | 'running' | OrderOutcome;
  /** When it took its slot, and was nudged. */
  createdAt: Date;
  /** How long the nudge took to be answered, or to fail. */
  nudgeMs: number | null;
  pickedUpAt: Date | null;
  /** While it is open. */
  expiresAt: Date | null;
  closedAt: Date | null;
  /** The member's, or why the nudge failed. */
  log: string | null;
}

export const querySchema = z.strictObject({
  installId: z.guid().optional(),
  /** The `id` of a release. */
  releaseId: z.int32().optional(),
  kind: z.enum(ORDER_KINDS).optional(),
  ...newestFirstShape,
});

export type LadderQuery = z.input<typeof querySchema>;

const rungs = (orders: string) => `
  SELECT id, seq, install_id AS "installId", (SELECT name FROM $schema.member_installs WHERE id = install_id),
    kind, version, from_version AS "fromVersion", backup_first AS "backupFirst",
    coalesce(outcome, CASE WHEN picked_up_at IS NULL THEN 'offered' ELSE 'running' END) AS status, inferred,
    created_at AS "createdAt", nudge, nudge_ms AS "nudgeMs", picked_up_at AS "pickedUpAt",
    CASE WHEN outcome IS NULL THEN expires_at END AS "expiresAt", closed_at AS "closedAt", log
  FROM (SELECT * FROM $schema.fleet_orders WHERE ${orders}) orders ORDER BY seq DESC`;

const MEAN_DURATION = `
  SELECT avg(${wholeMs('closed_at - created_at')}) AS ms
  FROM (SELECT * FROM $schema.fleet_orders WHERE release_id = $1 ORDER BY seq DESC LIMIT 200) latest
  WHERE closed_at IS NOT NULL AND outcome <> 'cancelled'`;

@Injectable()
export class LadderStore {
  constructor(private readonly database: Database) {}

  async list(query: LadderQuery = {}): Promise<Page<Rung>> {
    const { installId, releaseId, kind, after, limit } = check('ladder()', querySchema, query);
    const where = new Conditions()
      .add('install_id = ?', installId)
      .add('release_id = ?', releaseId)
      .add('kind = ?', kind)
      .add('seq < ?', after);
    const rows = await this.database.query<Rung>(
      rungs(`${where.text} ORDER BY seq DESC LIMIT ${limit + 1}`),
      where.values,
    );
    return pageOf(rows, limit, ({ seq }) => seq);
  }

  holders(): Promise<Rung[]> {
    return this.database.query(rungs('outcome IS NULL ORDER BY created_at'));
  }

  /** How long the latest orders for a release held their slots. */
  async meanDuration(releaseId: number): Promise<number | null> {
    return (await this.database.query<{ ms: number | null }>(MEAN_DURATION, [releaseId]))[0]!.ms;
  }

  tally(period: number): Promise<{ kind: OrderKind; outcome: OrderOutcome; count: number }[]> {
    const statement = `
      SELECT kind, outcome, count(*) FROM $schema.fleet_orders WHERE closed_at > ${ago('$1')} GROUP BY 1, 2 ORDER BY 3 DESC, 2`;
    return scan(this.database, statement, [period]);
  }
}
