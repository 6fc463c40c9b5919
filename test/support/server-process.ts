import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from './programs.js';

/** PostgreSQL and PgBouncer refuse to run as root. */
export const UNPRIVILEGED = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as { port: number };
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export function serverFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'lazy-cron-server-'));
  if (UNPRIVILEGED) chownSync(folder, UNPRIVILEGED.uid, UNPRIVILEGED.gid);
  return folder;
}

/** Starts a server, and resolves with its stop function once it prints `ready`. */
export async function startServer(program, args, folder, ready: RegExp) {
  const child = spawn(findProgram(program)!, args, {
    cwd: folder,
    env: { ...process.env, LC_ALL: 'C' },
    ...UNPRIVILEGED,
  });
  const exited = once(child, 'exit');
  await new Promise<void>((resolve, reject) => {
    let output = '';
    const read = (chunk) => ready.test((output = (output + chunk).slice(-4000))) && resolve();
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    exited.then(() => reject(new Error(`${program} did not start:\n${output}`)), reject);
  });
  return async (signal: NodeJS.Signals = 'SIGINT') => {
    child.kill(signal);
    await exited;
  };
}
