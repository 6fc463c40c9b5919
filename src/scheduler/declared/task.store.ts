import { Injectable } from '@nestjs/common';
import { Batcher } from '../../common/batcher.js';
import { Database } from '../../database/database.service.js';
import type { Line } from '../work.js';

const DECLARED = `kind = 'declared' AND name = $1 AND unique_key = ''`;

/** A running row gets a request, which its completion honours. Every replica's copy of an `everyProcess` task is due. */
const MAKE_DUE = `
  UPDATE $schema.scheduled_tasks SET
    next_run_at  = CASE WHEN status = 'running' THEN next_run_at ELSE least(next_run_at, $now) END,
    requested_at = CASE WHEN status = 'running' THEN least(requested_at, $now) END
  WHERE id = ANY (ARRAY(
    SELECT id FROM $schema.scheduled_tasks
    WHERE name = ANY ($1::text[])
      AND (kind = 'declared' AND NOT (definition -> 'everyProcess')::boolean OR kind >= 'process:' AND kind < 'process;')
    ORDER BY id FOR UPDATE
  ))
  RETURNING name, kind`;

/** Changes to a declared task's row that come from outside its runs. */
@Injectable()
export class TaskStore {
  private readonly deferrals = new Batcher(async (names: string[]) => {
    const lines = await this.database.query<Line>(MAKE_DUE, [[...new Set(names)]]);
    const byName = Map.groupBy(lines, ({ name }) => name);
    return names.map((name) => byName.get(name) ?? []);
  }, Infinity);

  constructor(private readonly database: Database) {}

  async exists(name: string): Promise<boolean> {
    return (await this.database.query(`SELECT FROM $schema.scheduled_tasks WHERE ${DECLARED}`, [name])).length > 0;
  }

  /** Returns the lines that are now due. Concurrent calls share a statement. */
  makeDue(name: string): Promise<Line[]> {
    return this.deferrals.add(name);
  }

  /** From inside a run: the next one is at `at`, in epoch milliseconds, instead of its regular time. */
  async requestNextRun(name: string, at: number): Promise<void> {
    await this.database.query(
      `UPDATE $schema.scheduled_tasks SET requested_at = least(requested_at, $2) WHERE ${DECLARED} AND status = 'running'`,
      [name, new Date(at)],
    );
  }

  /** `null` returns to what the code says. */
  async setEnabled(name: string, enabled: boolean | null): Promise<void> {
    await this.database.query(`UPDATE $schema.scheduled_tasks SET enabled_override = $2 WHERE ${DECLARED}`, [
      name,
      enabled,
    ]);
  }
}
