import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { check } from '../../common/check.js';
import type { Page } from '../../common/page.js';
import { Database } from '../../database/database.service.js';
import type { Sql } from '../../database/sql.js';
import { Conditions, newestFirstShape, pageOf } from '../listing.js';
import { DEFAULT_PRODUCT } from '../releases/release.js';
import { RowShape } from '../row-shape.js';
import { type Alert, ALERT_KINDS, type AlertChange, type AlertKind } from './alert.js';

const CHANGE = new RowShape<AlertChange>({ kind: 'text', subject: 'text', message: 'text' });

const CLEAR = `cleared_at = $now, unsent = unsent || '{cleared}'`;

/** Common table expressions that apply the changes in `parameter`, if `condition` holds. */
export function changeAlerts(parameter: string, condition = 'true'): string {
  return `
    opened AS (
      INSERT INTO $schema.fleet_alerts (kind, subject, message, opened_at)
      SELECT given.*, $now FROM ${CHANGE.given(parameter)} WHERE message IS NOT NULL AND ${condition}
      ON CONFLICT (kind, subject) WHERE cleared_at IS NULL DO NOTHING RETURNING 1
    ), cleared AS (
      UPDATE $schema.fleet_alerts SET ${CLEAR} WHERE cleared_at IS NULL AND id = ANY (ARRAY(
        SELECT (SELECT id FROM $schema.fleet_alerts WHERE kind = given.kind AND subject = given.subject AND cleared_at IS NULL)
        FROM ${CHANGE.given(parameter)} WHERE message IS NULL AND ${condition}
      )) RETURNING 1
    )`;
}

export const ALERTS_CHANGED = `(EXISTS (SELECT FROM opened) OR EXISTS (SELECT FROM cleared))`;

const INSTALL_ID = `CASE WHEN length(subject) = 36 THEN subject::uuid END`;

const FIELDS = `
  id, kind, message, opened_at AS "openedAt", cleared_at AS "clearedAt", ${INSTALL_ID} AS "installId",
  CASE WHEN kind LIKE 'rollout.%'
    THEN (
      SELECT concat_ws(' ', 'The rollout of', nullif(product, '${DEFAULT_PRODUCT}'), version)
      FROM $schema.fleet_releases WHERE id = subject::integer
    )
    ELSE (SELECT name FROM $schema.member_installs WHERE id = ${INSTALL_ID})
  END AS name`;

/** It waits for rows that another head is sending, so that a recovery never overtakes its alert. */
const TAKE_UNSENT = `
  WITH taken AS (
    SELECT ${FIELDS}, unsent FROM $schema.fleet_alerts WHERE unsent <> '{}' ORDER BY id LIMIT $1 FOR UPDATE
  ), marked AS (
    UPDATE $schema.fleet_alerts SET unsent = '{}' WHERE id = ANY (ARRAY(SELECT id FROM taken))
  )
  SELECT * FROM taken ORDER BY id`;

export const querySchema = z.strictObject({
  /** Default: open and cleared alike. */
  open: z.boolean().optional(),
  kind: z.enum(ALERT_KINDS).optional(),
  installId: z.guid().toLowerCase().optional(),
  ...newestFirstShape,
});

export type AlertsQuery = z.input<typeof querySchema>;

@Injectable()
export class AlertStore {
  constructor(private readonly database: Database) {}

  /** Resolves with whether any alert opened or cleared. */
  async change(sql: Sql, changes: AlertChange[]): Promise<boolean> {
    if (changes.length === 0) return false;
    const statement = `WITH ${changeAlerts('$1')} SELECT ${ALERTS_CHANGED} AS changed`;
    const [row] = await sql.query<{ changed: boolean }>(statement, [JSON.stringify(changes)]);
    return row!.changed;
  }

  /** For installs that are removed: nothing has recovered, so nothing is said. */
  async forget(sql: Sql, subjects: string[]): Promise<void> {
    await sql.query(
      `UPDATE $schema.fleet_alerts SET cleared_at = $now WHERE subject = ANY ($1) AND cleared_at IS NULL`,
      [subjects],
    );
  }

  async openSubjects(kind: AlertKind): Promise<string[]> {
    const statement = `SELECT subject FROM $schema.fleet_alerts WHERE kind = $1 AND cleared_at IS NULL`;
    return (await this.database.query<{ subject: string }>(statement, [kind])).map(({ subject }) => subject);
  }

  takeUnsent(sql: Sql, limit: number): Promise<(Alert & { unsent: ('opened' | 'cleared')[] })[]> {
    return sql.query(TAKE_UNSENT, [limit]);
  }

  async list(query: AlertsQuery = {}): Promise<Page<Alert>> {
    const { open, kind, installId, after, limit } = check('alerts()', querySchema, query);
    const where = new Conditions()
      .when(open !== undefined, `cleared_at IS ${open ? '' : 'NOT'} NULL`)
      .add('kind = ?', kind)
      .add('subject = ?', installId)
      .add('id < ?', after);
    const rows = await this.database.query<Alert>(
      `SELECT ${FIELDS} FROM (
         SELECT * FROM $schema.fleet_alerts WHERE ${where.text} ORDER BY id DESC LIMIT ${limit + 1}
       ) page ORDER BY id DESC`,
      where.values,
    );
    return pageOf(rows, limit, ({ id }) => id);
  }
}
