import { Injectable } from '@nestjs/common';
import { Clock } from '../../common/clock.js';
import { Database } from '../../database/database.service.js';
import { columns, epochMs } from '../../database/sql.js';
import type { Mode } from '../../settings/mode.js';
import { ALL_SETTINGS, Settings, type StoredSettings } from '../../settings/settings.service.js';
import { HOST, type Kind, type Line } from '../work.js';

export interface DueReading {
  now: number;
  /** The lines that have anything planned, with the earliest instant at which a row of each can be claimed. */
  due: (Line & { at: number })[];
  /** The declared rows of the tasks that were asked about. */
  declared: (Line & { enabled: boolean | null; degraded: string | null })[];
  /** Whether the outbox holds anything. Only a refresh reads it. */
  hasNotices?: boolean;
}

/** A leased row is due again when its lease ends. Such rows are few, and only those ahead of the first free one count. */
const READING = `
  ${epochMs('$now')} AS now,
  (
    SELECT coalesce(json_agg(json_build_object('name', name, 'kind', kind, 'at', ${epochMs('at')})), '[]')
    FROM (
      SELECT line.name, line.kind, least(free.at, (
        SELECT min(greatest(next_run_at, lease_until)) FROM $schema.scheduled_tasks
        WHERE name = line.name AND kind = line.kind AND next_run_at < coalesce(free.at, 'infinity')
      )) AS at
      FROM unnest($1::text[], $2::text[]) AS line (name, kind)
      LEFT JOIN LATERAL (
        SELECT next_run_at AS at FROM $schema.scheduled_tasks
        WHERE name = line.name AND kind = line.kind AND next_run_at IS NOT NULL AND lease_until IS NULL
        ORDER BY next_run_at LIMIT 1
      ) free ON true
      OFFSET 0
    ) lines
    WHERE at IS NOT NULL
  ) AS due,
  (
    SELECT coalesce(json_agg(json_build_object(
      'name', name, 'kind', kind, 'enabled', enabled_override, 'degraded', degraded
    )), '[]')
    FROM $schema.scheduled_tasks
    WHERE kind IN ('declared', $3) AND name = ANY ($1::text[]) AND unique_key = ''
  ) AS declared`;

const PEEK = { urgent: true, prepared: true, text: `SELECT ${READING}` };

const REFRESH = {
  urgent: true,
  prepared: true,
  text: `
    WITH beat AS (
      UPDATE $schema.heartbeat SET beat_at = $now, host = $4
      WHERE (beat_at IS NULL OR beat_at NOT BETWEEN $now - interval '30 seconds' AND $now + interval '30 seconds')
        AND coalesce($5, (SELECT value #>> '{}' FROM $schema.settings WHERE key = 'mode'), 'auto') = ANY ($6::text[])
    ), renewed AS (
      UPDATE $schema.scheduled_tasks SET seen_at = $now, unseen_hours = 0
      WHERE id = ANY (ARRAY(
        SELECT id FROM $schema.scheduled_tasks
        WHERE kind IN ('declared', $3) AND name = ANY ($1::text[]) AND unique_key = ''
          AND seen_at < $now - interval '30 minutes'
        FOR UPDATE SKIP LOCKED
      ))
    )
    SELECT ${READING}, ${ALL_SETTINGS} AS settings,
      (SELECT min(created_at) FROM $schema.outbox) IS NOT NULL AS "hasNotices"`,
};

/** Reads when work comes due. The cost follows the number of tasks, not of rows. */
@Injectable()
export class DueStore {
  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  peek(lines: Line[], ownKind: Kind): Promise<DueReading> {
    return this.read(PEEK, [...columns(lines, 'name', 'kind'), ownKind]);
  }

  /**
   * The one statement of an idle minute. Besides reading, it renews the declarations, reloads the settings and, if the
   * mode is one of `beatIn`, writes the heartbeat.
   */
  async refresh(lines: Line[], ownKind: Kind, beatIn: Mode[]): Promise<DueReading> {
    const applySettings = this.settings.beginRead();
    const values = [...columns(lines, 'name', 'kind'), ownKind, HOST, this.settings.pin?.mode, beatIn];
    const reading = await this.read<{ settings: StoredSettings }>(REFRESH, values);
    applySettings(reading.settings);
    return reading;
  }

  private async read<Extra>(statement: typeof REFRESH, values: unknown[]): Promise<DueReading & Extra> {
    const sentAt = Date.now();
    const [reading] = await this.database.query<DueReading & Extra>(statement, values);
    this.clock.observe(reading!.now, sentAt);
    return reading!;
  }
}
