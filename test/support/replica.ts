import { fixture, startProcess } from './process.js';

/** Starts `fixtures/replica.ts` as a process, and resolves once it listens. */
export async function startReplica(setup, env = {}) {
  const replica = startProcess(fixture('replica'), { env: { REPLICA: JSON.stringify(setup), ...env } });
  const [, url] = await replica.waitFor(/^listening (.+)/);
  return { ...replica, url };
}
