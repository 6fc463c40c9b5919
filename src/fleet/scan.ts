import type { Database } from '../database/database.service.js';

/** Sessions are tuned for lookups. A statement about the whole fleet is quickest reading each table straight through. */
const FOR_SCANS = `SET LOCAL enable_seqscan = on; SET LOCAL work_mem = '64MB'; SET LOCAL jit = off`;

export function scan<Row>(database: Database, statement: string, values?: unknown[]): Promise<Row[]> {
  return database.transaction(async (sql) => {
    await sql.query(FOR_SCANS);
    return sql.query<Row>(statement, values);
  });
}
