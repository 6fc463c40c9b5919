import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EmbeddedServer } from '../../src/database/embedded.js';
import { startPostgres } from './postgres.js';
import { lacks, PROGRAMS } from './programs.js';

/** Starts the PostgreSQL server that the tests share, each in a schema of its own. */
export default async function setup() {
  const missing = Object.entries(PROGRAMS).filter(([program]) => lacks(program));
  const notice =
    `Tests that need ${missing.map(([program]) => program).join(', ')} are left out. To run them:\n` +
    `  sudo apt-get install ${missing.map(([, debian]) => debian).join(' ')}`;
  if (missing.length > 0 && process.env.TEST_REQUIRE_ALL) throw new Error(notice);

  const server = process.env.TEST_DATABASE_URL || lacks('postgres') ? undefined : await startPostgres();
  if (server) process.env.TEST_DATABASE_URL = server.url;
  const embedded = process.env.TEST_DATABASE_URL ? undefined : await createEmptyDatabase();
  return async () => {
    await server?.remove();
    if (embedded) {
      rmSync(embedded, { recursive: true });
      console.warn('\nNo PostgreSQL server was found: the tests ran on the embedded one.');
    }
    if (missing.length > 0) console.warn(`\n${notice}\n`);
  };
}

async function createEmptyDatabase() {
  const folder = (process.env.TEST_EMPTY_DATABASE = mkdtempSync(join(tmpdir(), 'lazy-cron-empty-')));
  await (await EmbeddedServer.open(folder)).close();
  return folder;
}
