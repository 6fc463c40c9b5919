import { Injectable } from '@nestjs/common';
import { Database } from '../database/database.service.js';
import type { Sql } from '../database/sql.js';
import { despiteDeadlock } from './deadlock.js';
import { NOW, wholeMs } from './row-shape.js';

const LOCK = `UPDATE $schema.fleet_state SET revision = revision + 1 WHERE one RETURNING ${wholeMs(NOW)} AS now`;

/** The one lock under which installs, orders and releases change. */
@Injectable()
export class FleetLock {
  constructor(private readonly database: Database) {}

  /** The lock is a statement of its own, so that what `work` reads includes all that the last holder wrote. */
  hold<T>(work: (sql: Sql, now: number) => Promise<T>): Promise<T> {
    return despiteDeadlock(() =>
      this.database.transaction(async (sql) => {
        const [state] = await sql.query<{ now: number }>(LOCK);
        return work(sql, state!.now);
      }),
    );
  }
}
