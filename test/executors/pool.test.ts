import { expect, test, vi } from 'vitest';
import { startHead } from '../fleet/support.js';
import { startApp } from '../support/app.js';
import { COMMAND } from '../support/cli.js';
import { freshStorage, noServer } from '../support/database.js';
import { startHttp } from '../support/http.js';
import { fixture, startProcess } from '../support/process.js';
import { collectMarks, isAlive, startPool } from './setup.js';

test('while a task spins the CPU for 5 seconds, requests are answered and another task runs', async () => {
  const { cron, url, marks, finish } = await startPool();
  await cron.dispatch('spin', 5000);
  await expect.poll(() => marks('start')).toHaveLength(1);
  for (let request = 0; request < 20; request++) expect((await fetch(`${url}/missing`)).status).toBe(404);
  expect(marks('end')).toEqual([]);

  await cron.dispatch('wait', 60_000);
  expect(await finish('echo')).toMatchObject({ outcome: 'succeeded' });
  await expect.poll(() => marks('end')).toMatchObject([{ name: 'spin' }]);
  await cron.cancel((await cron.listDispatches('wait')).items[0].id);
});

test('exiting, an uncaught error and running out of memory each fail that run alone, with the reason', async () => {
  const { finish } = await startPool({ memoryLimit: '320MB' });
  const reasons = [];
  for (const fault of ['exit', 'uncaught', 'heap', 'buffers', 'none'])
    reasons.push((await finish('misbehave', fault)).error?.split('\n')[0]);
  expect(reasons).toEqual([
    'Error: The worker exited with code 7.',
    expect.stringMatching(/^Error: The worker died of an uncaught error: .*JSON/),
    'Error: The worker ran out of memory (pool.memoryLimit is 320MB).',
    'Error: The worker ran out of memory (pool.memoryLimit is 320MB).',
    undefined,
  ]);
}, 120_000);

test('a timeout kills an endless loop and what it started, and keeps its output', async () => {
  const { finish, marks } = await startPool();
  expect(await finish('endless')).toMatchObject({ outcome: 'timed_out', output: expect.stringContaining('spinning') });
  const [{ pid, child }] = marks('start');
  await expect.poll(() => [isAlive(pid), isAlive(child)]).toEqual([false, false]);
});

test('a worker is reused, then replaced; no more of a task are claimed than can start; and none is left after close', async () => {
  const { cron, marks, sql, outcomes, close } = await startPool({ recycleAfter: 3 });
  await cron.dispatchMany(
    'wait',
    Array.from({ length: 7 }, () => ({ payload: 20 })),
  );
  await expect.poll(() => marks('start').length).toBeGreaterThan(0);
  // One that has just ended may not be written yet.
  expect((await sql(`SELECT FROM $schema.scheduled_tasks WHERE status = 'running'`)).length).toBeLessThan(3);
  await expect.poll(() => outcomes('wait'), { timeout: 40_000 }).toEqual(Array(7).fill('succeeded'));
  const byWorker = Map.groupBy(marks('start'), ({ pid }) => pid);
  expect(Math.max(...byWorker.values().map((runs) => runs.length))).toBe(3);
  await close();
  expect([...byWorker.keys()].filter(isAlive)).toEqual([]);
});

test("with the embedded database, a worker's calls go through its parent", async () => {
  const { finish, outcomes } = await startPool({}, { database: { embedded: ':memory:' } });
  expect(await finish('chain')).toMatchObject({ outcome: 'succeeded' });
  await expect.poll(() => outcomes('picky')).toEqual(['succeeded']);
});

test("with the embedded database, a worker enrols, publishes and schedules, by the site's zone", async () => {
  const pool = { entry: fixture('pooled-head.entry'), size: 1 };
  const head = await startHead({
    real: true,
    options: { database: { embedded: ':memory:' }, timeZone: 'Asia/Tokyo', pool },
    tasks: [[{ name: 'operate', executor: 'pool', retry: false }], [{ name: 'noop' }]],
  });
  const site = await startHttp();

  await head.cron.dispatch('operate', { name: 'a', url: site.url, version: '1.0.0', backups: false });

  const runs = async () => (await head.cron.history({ name: 'operate' })).items;
  await expect.poll(runs, { timeout: 40_000 }).toHaveLength(1);
  const [{ error, output }] = await runs();
  expect(error).toBeNull();
  const next = expect.stringContaining('T23:00');
  expect(JSON.parse(output!)).toEqual({ twice: 'ConflictError', name: 'a', next, ran: 'succeeded' });
  expect(await head.holders()).toEqual(['a']);
  await expect.poll(() => site.requests).toMatchObject([{ method: 'POST', body: '{}' }]);
});

test('an app that is not built fails boot, and one that does not boot fails its runs with the reason', async () => {
  await expect(startPool({ entry: undefined })).rejects.toThrow(/dist.app.module.js. Build the app, or set pool.app/);
  vi.stubEnv('OPTIONS', '{ "lease": 30 }');
  const { finish } = await startPool();
  expect((await finish('echo')).error).toMatch(/A pool worker did not boot.*lease must be a duration/);
});

test.skipIf(noServer)('output reaches the parent live, and no worker outlives a parent that is killed', async () => {
  const marks = collectMarks();
  const storage = freshStorage();
  const options = { ...storage, executor: 'pool', pool: { app: fixture('jobs.module'), size: 1 } };
  const parent = startProcess(COMMAND, {
    args: ['work', '--app', fixture('jobs.module')],
    env: { OPTIONS: JSON.stringify(options) },
  });
  await parent.waitFor(/task\(s\); mode auto/);
  await (await startApp({ options: storage })).cron.dispatch('spin', 60_000);
  await parent.waitFor(/\[Jobs\] spinning/);
  const [{ pid, child, role }] = marks('start');
  expect([role, isAlive(pid)]).toEqual(['pool', true]);
  parent.child.kill('SIGKILL');
  await expect.poll(() => [isAlive(pid), isAlive(child)]).toEqual([false, false]);
});
