import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.service.js';
import { ago } from '../../database/sql.js';
import { wholeMs } from '../row-shape.js';
import { DOWNTIME } from './head.js';

export interface HeadState {
  /** Milliseconds since a head first ran, and since one returned from an outage. */
  age: number | null;
  sinceResumed: number | null;
  staleAlertOpen: boolean;
}

const READ = `
  SELECT ${wholeMs('$now - first_at')} AS age, ${wholeMs('$now - resumed_at')} AS "sinceResumed",
    EXISTS (SELECT FROM $schema.fleet_alerts WHERE kind = 'head.stale' AND cleared_at IS NULL) AS "staleAlertOpen"
  FROM $schema.fleet_state WHERE one`;

/** It only prolongs an unbroken stretch. A gap is left for admission to find, and to excuse. */
const MARK_ALIVE = `
  UPDATE $schema.fleet_state SET
    first_at = coalesce(first_at, $now),
    active_at = CASE WHEN active_at < ${ago(String(DOWNTIME))} THEN active_at ELSE $now END
  WHERE one`;

@Injectable()
export class WatchdogStore {
  constructor(private readonly database: Database) {}

  async read(): Promise<HeadState> {
    return (await this.database.query<HeadState>(READ))[0]!;
  }

  async markAlive(): Promise<void> {
    await this.database.query(MARK_ALIVE);
  }
}
