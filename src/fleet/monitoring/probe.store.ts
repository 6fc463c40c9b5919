import { Injectable } from '@nestjs/common';
import { Batcher } from '../../common/batcher.js';
import { Database } from '../../database/database.service.js';
import { despiteDeadlock } from '../deadlock.js';
import { RowShape } from '../row-shape.js';
import { scan } from '../scan.js';

export interface ProbeTarget {
  id: string;
  url: string;
  /** Whether it is already known to be down, so that a failure needs no confirming. */
  down: boolean;
}

export interface Probe {
  at: Date;
  up: boolean;
  /** `null` when no answer came. */
  status: number | null;
  latencyMs: number;
  error: string | null;
}

export interface Probed extends Omit<Probe, 'at'> {
  installId: string;
  certExpiresAt: number | null;
}

const PROBED = new RowShape<Probed>({
  installId: 'uuid',
  up: 'boolean',
  status: 'integer',
  latencyMs: 'integer',
  error: 'text',
  certExpiresAt: 'time',
});

/** Those that have waited longest go first, so that a pass which is cut short starves nobody. */
const TARGETS = `
  SELECT id, url, down_since IS NOT NULL AS down
  FROM $schema.member_installs LEFT JOIN $schema.member_health ON install_id = id
  WHERE probe AND status = 'active' ORDER BY probed_at NULLS FIRST, seq`;

/** The row lock leaves out an install that was removed while it was probed. */
const RECORD = `
  WITH probed AS (
    SELECT given.* FROM ${PROBED.given('$1')},
    LATERAL (SELECT FROM $schema.member_installs WHERE id = given."installId" FOR KEY SHARE) install
  ), history AS (
    INSERT INTO $schema.member_probes (install_id, at, up, status, latency_ms, error)
    SELECT "installId", $now, up, status, "latencyMs", error FROM probed
  )
  INSERT INTO $schema.member_health AS health (install_id, probed_at, down_since, error, cert_expires_at)
  SELECT "installId", $now, CASE WHEN NOT up THEN $now END, error, to_timestamp("certExpiresAt" / 1000) FROM probed
  ON CONFLICT (install_id) DO UPDATE SET
    probed_at = excluded.probed_at,
    error = excluded.error,
    down_since = CASE WHEN excluded.down_since IS NOT NULL THEN least(health.down_since, excluded.down_since) END,
    cert_expires_at = CASE
      WHEN excluded.down_since IS NULL THEN excluded.cert_expires_at
      ELSE coalesce(excluded.cert_expires_at, health.cert_expires_at)
    END`;

const LIST = `
  SELECT at, up, status, latency_ms AS "latencyMs", error FROM $schema.member_probes
  WHERE install_id = $1 ORDER BY at DESC LIMIT $2`;

@Injectable()
export class ProbeStore {
  private readonly batches = new Batcher<Probed, void>(async (probes) => {
    await despiteDeadlock(() => this.database.query(RECORD, [JSON.stringify(probes)]));
    return [];
  });

  constructor(private readonly database: Database) {}

  targets(): Promise<ProbeTarget[]> {
    return scan(this.database, TARGETS);
  }

  record(probed: Probed): Promise<void> {
    return this.batches.add(probed);
  }

  list(installId: string, limit: number): Promise<Probe[]> {
    return this.database.query(LIST, [installId, limit]);
  }
}
