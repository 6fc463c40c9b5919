import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.service.js';
import { fromNow, type Sql } from '../../database/sql.js';
import type { Edit } from './install.fields.js';

export interface TokenInfo {
  id: string;
  label: string | null;
  usesLeft: number;
  createdAt: Date;
  expiresAt: Date;
}

const FIELDS = 'id, label, uses_left AS "usesLeft", created_at AS "createdAt", expires_at AS "expiresAt"';
const USABLE = 'uses_left > 0 AND expires_at > $now';

const INSERT = `
  INSERT INTO $schema.enrollment_tokens (hash, label, defaults, uses_left, created_at, expires_at)
  VALUES ($1, $2, $3, $4, $now, ${fromNow('$5')}) RETURNING ${FIELDS}`;

@Injectable()
export class TokenStore {
  constructor(private readonly database: Database) {}

  async insert(sql: Sql, hash: Buffer, label: string | undefined, defaults: Edit, uses: number, lifetime: number) {
    return (await sql.query<TokenInfo>(INSERT, [hash, label, JSON.stringify(defaults), uses, lifetime]))[0]!;
  }

  async findUsable(hash: Buffer): Promise<(TokenInfo & { defaults: Edit }) | undefined> {
    const statement = `SELECT ${FIELDS}, defaults FROM $schema.enrollment_tokens WHERE hash = $1 AND ${USABLE}`;
    return (await this.database.query<TokenInfo & { defaults: Edit }>(statement, [hash]))[0];
  }

  /** Resolves with whether a use was left. */
  async use(sql: Sql, id: string): Promise<boolean> {
    const statement = `UPDATE $schema.enrollment_tokens SET uses_left = uses_left - 1 WHERE id = $1 AND ${USABLE} RETURNING 1`;
    return (await sql.query(statement, [id])).length > 0;
  }

  async remove(sql: Sql, id: string): Promise<TokenInfo | undefined> {
    return (
      await sql.query<TokenInfo>(`DELETE FROM $schema.enrollment_tokens WHERE id = $1 RETURNING ${FIELDS}`, [id])
    )[0];
  }

  listUsable(): Promise<TokenInfo[]> {
    return this.database.query(
      `SELECT ${FIELDS} FROM $schema.enrollment_tokens WHERE ${USABLE} ORDER BY created_at DESC, id`,
    );
  }
}
