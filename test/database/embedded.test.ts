import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Database } from '../../src/database/database.service.js';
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

test('SIGKILL during the first start, and during writes, loses nothing that was acknowledged', async () => {
  const folder = tempFolder();
  const setup = { options: { database: { embedded: folder }, mode: 'cron' }, tasks: [{ name: 'job' }] };
  const first = startProcess(fixture('replica'), { env: { REPLICA: JSON.stringify(setup) } });
  await expect.poll(() => existsSync(join(folder, 'creating/PG_VERSION')), { interval: 2, timeout: 40_000 }).toBe(true);
  first.child.kill('SIGKILL');
  await first.exited;

  const acknowledged: number[] = [];
  for (const killAfter of [30, 170]) {
    const { url, child, exited } = await startReplica(setup);
    const write = async () => {
      for (;;) acknowledged.push((await dispatch(url)).id);
    };
    acknowledged.push((await dispatch(url)).id);
    const writers = Promise.allSettled([write(), write(), write()]);
    await sleep(killAfter);
    child.kill('SIGKILL');
    await Promise.all([exited, writers]);
  }
  const { sql } = await startApp({ options: setup.options });
  const stored = await sql(`SELECT id FROM $schema.scheduled_tasks WHERE kind = 'once'`);
  expect(stored.map(({ id }) => id)).toEqual(expect.arrayContaining(acknowledged));
}, 120_000);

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
