import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.service.js';
import type { Install } from '../members/install.js';
import { BACKS_UP } from '../monitoring/trouble.store.js';
import { jsonRows } from '../row-shape.js';
import { scan } from '../scan.js';

/** Installs that share a plan. */
export interface BackupGroup extends Pick<Install, 'backups' | 'timeZone'> {
  installs: number;
}

export interface MeasuredGroup extends BackupGroup {
  /** `null` for a group that spans the fleet. */
  server: string | null;
  /** The mean length of their last good backups. */
  meanMs: number;
}

/** An install's zone matters only to a window of its own. */
const PLAN = `backups, CASE WHEN backups ? 'window' THEN time_zone END AS "timeZone"`;

const MEASURED = `
  WITH groups AS (
    SELECT ${PLAN}, server, count(*) AS installs, count(last_backup_ms) AS measured, sum(last_backup_ms) AS total
    FROM $schema.member_installs WHERE ${BACKS_UP} GROUP BY 1, 2, 3
  )
  SELECT ${jsonRows(`
    SELECT backups, "timeZone", NULL AS server, sum(installs) AS installs, sum(total) / sum(measured) AS "meanMs"
    FROM groups GROUP BY 1, 2 HAVING sum(measured) > 0
    UNION ALL (
      SELECT backups, "timeZone", server, installs, total / measured FROM groups
      WHERE server IS NOT NULL AND measured > 0 ORDER BY total / measured * installs DESC LIMIT 100
    )`)} AS groups`;

/** Installs whose phases lie this close together are drawn as one. */
const BINS = 2880;

const PHASES = `
  SELECT ${PLAN}, min(backup_phase) AS phase, count(*) AS installs
  FROM $schema.member_installs WHERE ${BACKS_UP} GROUP BY 1, 2, floor(backup_phase * ${BINS})`;

@Injectable()
export class BackupStore {
  constructor(private readonly database: Database) {}

  /** Each plan, and the busiest servers. */
  async measured(): Promise<MeasuredGroup[]> {
    return (await scan<{ groups: MeasuredGroup[] }>(this.database, MEASURED))[0]!.groups;
  }

  phases(): Promise<(BackupGroup & { phase: number })[]> {
    return scan(this.database, PHASES);
  }
}
