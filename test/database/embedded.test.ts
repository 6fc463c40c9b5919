import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { Database } from '../../src/database/database.service.js';
import { seeded } from '../faults/chaos/random.js';
import { startApp } from '../support/app.js';
import { tempFolder } from '../support/database.js';
import { fixture, startProcess } from '../support/process.js';
import { startReplica } from '../support/replica.js';

const dispatch = async (url) => (await fetch(`${url}/dispatch/job`, { method: 'POST' })).json();

test('transactions do not interleave, and a failed one leaves nothing', async () => {
  const { app, sql } = await startApp({ options: { database: { embedded: ':memory:' } } });
  const database: Database = app.get(Database);
  await sql('CREATE TABLE counter AS SELECT 0 AS n');
  const increment = (fails) =>
    database.transaction(async (tx) => {
      const [{ n }] = await tx.query<any>('SELECT n FROM counter FOR UPDATE');
      await tx.query('UPDATE counter SET n = $1', [n + 1]);
      if (fails) await tx.query('SELECT 1 / 0 FROM missing');
    });
  await Promise.allSettled(Array.from({ length: 30 }, (_, index) => increment(index % 3 === 0)));
  expect(await sql('SELECT n FROM counter')).toEqual([{ n: 20 }]);
});

/** Each resolves at the moment to kill the app. `write()` resolves once one write has been acknowledged. */
const MOMENTS = {
  creating: ({ folder }) => appears(join(folder, 'creating/PG_VERSION')),
  migrating: ({ folder }) => appears(join(folder, 'data')),
  writing: ({ write }) => write(),
  recovering: ({ app }) => app.waitFor(/TickController/).then(() => sleep(200)),
  closing: ({ app, write }) => write().then(() => app.child.kill('SIGTERM')),
};
const appears = (path) => vi.waitUntil(() => existsSync(path), { interval: 2, timeout: 60_000 });
const { CHAOS_LONG, CHAOS_SEED = '1' } = process.env;

test.for(Array.from({ length: CHAOS_LONG ? 10 : 1 }, (_, round) => round))(
  'SIGKILL while it is created, migrated, written, recovered or closed loses nothing that was acknowledged (%i)',
  { timeout: 180_000 },
  async (round) => {
    const [folder, random] = [tempFolder(), seeded(`${CHAOS_SEED} ${round}`)];
    const setup = { options: { database: { embedded: folder }, mode: 'cron' }, tasks: [{ name: 'job' }] };
    const acknowledged: number[] = [];

    for (const [name, moment] of Object.entries(MOMENTS)) {
      const app = startProcess(fixture('replica'), { env: { REPLICA: JSON.stringify(setup) } });
      let writers;
      const write = async () => {
        const [, url] = await app.waitFor(/^listening (.+)/);
        const keepWriting = async () => {
          for (let reply; (reply = await dispatch(url)).id;) acknowledged.push(reply.id);
        };
        acknowledged.push((await dispatch(url)).id);
        writers = Promise.allSettled([keepWriting(), keepWriting(), keepWriting()]);
      };
      await moment({ app, folder, write });
      await sleep(random.between(0, name === 'closing' ? 30 : 400));
      app.child.kill('SIGKILL');
      await Promise.all([app.exited, writers]);
    }

    const { sql } = await startApp({ options: setup.options });
    const stored = await sql(`SELECT id FROM $schema.scheduled_tasks WHERE kind = 'once'`);
    expect(stored.map(({ id }) => id)).toEqual(expect.arrayContaining(acknowledged));
    // An id that was lost would have been given out again.
    expect(new Set(acknowledged).size).toBe(acknowledged.length);
  },
);

test('a second process serves requests, says so once, refuses writes, and takes over when the first dies', async () => {
  const setup = { options: { database: { embedded: tempFolder() } }, tasks: [{ name: 'job' }] };
  const owner = await startReplica(setup);
  const second = await startReplica(setup);
  expect(await (await fetch(`${second.url}/page`)).text()).toBe('ok');
  expect(await dispatch(second.url)).toEqual({
    refused: expect.stringContaining('Another process owns the embedded database'),
  });
  expect(second.matching(/Another process owns/)).toHaveLength(1);

  owner.child.kill('SIGKILL');
  await second.waitFor(/The database is available/);
  await dispatch(second.url);
  await second.waitFor(/^end job/);

  // As a watcher does it: the next process starts while this one is still closing.
  second.child.kill('SIGTERM');
  const restarted = await startReplica(setup);
  expect(await dispatch(restarted.url)).toMatchObject({ deduplicated: false });
}, 120_000);
