import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { findProgram } from './programs.js';
import { freePort, serverFolder, startServer, UNPRIVILEGED } from './server-process.js';

/** A private PostgreSQL server on a free loopback port. `settings` are `name=value` strings. */
export async function startPostgres(settings = ['fsync=off']) {
  const folder = serverFolder();
  const port = await freePort();
  const init = ['-D', 'data', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  execFileSync(findProgram('initdb')!, init, { cwd: folder, stdio: 'pipe', ...UNPRIVILEGED });
  const all = [
    `port=${port}`,
    'listen_addresses=127.0.0.1',
    'unix_socket_directories=',
    'max_connections=300',
    ...settings,
  ];
  const args = ['-D', 'data', ...all.flatMap((setting) => ['-c', setting])];
  const launch = () => startServer('postgres', args, folder, /ready to accept connections/);
  let stop = await launch();
  return {
    port,
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    stop: (signal?: NodeJS.Signals) => stop(signal),
    start: async () => void (stop = await launch()),
    async remove() {
      await stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
