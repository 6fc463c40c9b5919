import { existsSync, globSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The programs that tests use, with the Debian package of each. A test that needs a missing one is left out. */
export const PROGRAMS = {
  postgres: 'postgresql',
  'redis-server': 'redis-server',
  pgbouncer: 'pgbouncer',
  php: 'php-cli',
  curl: 'curl',
  jq: 'jq',
  openssl: 'openssl',
  chromium: 'chromium',
  promtool: 'prometheus',
};

const FOLDERS = [
  ...globSync('/usr/lib/postgresql/*/bin').sort().reverse(),
  ...(process.env.PATH ?? '').split(delimiter),
  '/usr/sbin',
];

/** `TEST_WITHOUT=postgres,php` runs the tests as a machine without those programs would. */
const HIDDEN = process.env.TEST_WITHOUT?.split(',') ?? [];

export function findProgram(name) {
  if (HIDDEN.includes(name)) return undefined;
  return FOLDERS.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

export const lacks = (...names) => names.some((name) => !findProgram(name));
