import { randomBytes } from 'node:crypto';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { onTestFinished } from 'vitest';

export const serverUrl = process.env.TEST_DATABASE_URL!;

/** For `skipIf`: tests with several replicas, or with a connection of their own, cannot use the embedded database. */
export const noServer = !serverUrl;

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'lazy-cron-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Copying one takes a fraction of the time that creating one does. */
function copyOfEmptyDatabase() {
  const folder = tempFolder();
  cpSync(process.env.TEST_EMPTY_DATABASE!, folder, { recursive: true });
  return folder;
}

/** Module options for tables that only this test uses. Give them to several apps to make those replicas. */
export function freshStorage() {
  const schema = `test_${randomBytes(6).toString('hex')}`;
  if (noServer) return { schema, database: { embedded: copyOfEmptyDatabase() } };
  onTestFinished(async () => void (await queryServer(`DROP SCHEMA IF EXISTS ${schema} CASCADE`)));
  return { schema, database: { url: serverUrl } };
}

/** The URL of a whole database that only this test uses. */
export async function freshDatabase(settings = '') {
  const [url, name] = [new URL(serverUrl), `test_${randomBytes(6).toString('hex')}`];
  await queryServer(`CREATE DATABASE ${name} ${settings}`);
  onTestFinished(async () => void (await queryServer(`DROP DATABASE ${name} WITH (FORCE)`)));
  url.pathname = name;
  return url.href;
}

export async function queryServer(text, values?, url = serverUrl) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}
