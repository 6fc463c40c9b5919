import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { check } from '../common/check.js';
import { label } from '../common/fields.js';
import type { Page } from '../common/page.js';
import { Database } from '../database/database.service.js';
import type { Sql } from '../database/sql.js';
import { Conditions, newestFirstShape, pageOf } from './listing.js';
import { RowShape } from './row-shape.js';

/** The actor of what the head does by itself. */
export const HEAD_ACTOR = 'head';

export interface AuditNote {
  /** Such as `install.enrolled` or `release.halted`. */
  action: string;
  installId: string | null;
  detail: string;
}

export interface AuditEntry extends AuditNote {
  id: number;
  at: Date;
  actor: string;
}

const NOTE = new RowShape<AuditNote>({ action: 'text', installId: 'uuid', detail: 'text' });

export function insertAudit(actor: string, notes: string): string {
  return `INSERT INTO $schema.fleet_audit (at, actor, action, install_id, detail)
    SELECT $now, ${actor}, given.* FROM ${NOTE.given(notes)}`;
}

export const querySchema = z.strictObject({
  installId: z.guid().optional(),
  actor: label(200).optional(),
  action: label(200).optional(),
  ...newestFirstShape,
});

export type AuditQuery = z.input<typeof querySchema>;

@Injectable()
export class AuditStore {
  constructor(private readonly database: Database) {}

  async add(sql: Sql, actor: string, notes: AuditNote[]): Promise<void> {
    if (notes.length > 0) await sql.query(insertAudit('$1', '$2'), [actor, JSON.stringify(notes)]);
  }

  async list(query: AuditQuery = {}): Promise<Page<AuditEntry>> {
    const { installId, actor, action, after, limit } = check('audit()', querySchema, query);
    const where = new Conditions()
      .add('install_id = ?', installId)
      .add('actor = ?', actor)
      .add('action = ?', action)
      .add('id < ?', after);
    const rows = await this.database.query<AuditEntry>(
      `SELECT id, at, actor, action, install_id AS "installId", detail FROM $schema.fleet_audit
       WHERE ${where.text} ORDER BY id DESC LIMIT ${limit + 1}`,
      where.values,
    );
    return pageOf(rows, limit, ({ id }) => id);
  }
}
