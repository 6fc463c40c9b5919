import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { heldHandler, startApp, startManualApp } from '../support/app.js';

test('a run is kept with its trigger, host, lateness, duration, outcome and output', async () => {
  const { cron, scheduler } = await startManualApp();
  cron.register({ name: 'job', cron: '@hourly' }, (run) => {
    scheduler.skip('3s');
    run.log('sent %d', 2, { ok: true });
  });
  await scheduler.runDue();
  scheduler.skip('62m');
  await scheduler.runDue();
  expect((await cron.history()).items).toMatchObject([
    {
      name: 'job',
      outcome: 'succeeded',
      trigger: 'run',
      host: `${hostname()}:${process.pid}`,
      dueAt: new Date('2027-03-01T01:00Z'),
      latenessMs: 120_000,
      durationMs: 3000,
      output: 'sent 2 { ok: true }\n',
    },
  ]);
});

test("concurrent runs do not get each other's output", async () => {
  const handler = async ({ key }) => {
    for (const stream of [process.stdout, process.stderr]) {
      await sleep(5);
      stream.write(`${key} `);
    }
  };
  const { cron, scheduler } = await startManualApp({ tasks: [[{ name: 'job' }, handler]] });
  await cron.dispatchMany('job', [{ key: 'a' }, { key: 'b' }]);
  expect((await scheduler.runDue()).map(({ output }) => output!).sort()).toEqual(['a a ', 'b b ']);
});

test('output is capped to its start and its end', async () => {
  const chatty = (run) => Array.from({ length: 5000 }, (_, line) => run.log(`line ${line} \0`));
  const { cron } = await startManualApp({ tasks: [[{ name: 'job' }, chatty]] });
  await cron.runNow('job');
  const [{ output }] = (await cron.history()).items;
  expect(output).toMatch(/^line 0 [^]*characters left out[^]*line 4999 \uFFFD\n$/);
  expect(output!.length).toBeLessThan(16_100);
});

test('output is saved while the run goes on', async () => {
  const { handler } = heldHandler();
  const { row } = await startApp({
    tasks: [[{ name: 'job', every: '1h' }, (run) => (run.log('half way'), handler(run))]],
  });
  await expect.poll(async () => (await row('job')).output).toBe('half way\n');
});

test('S27: history is bounded by count and by age', async () => {
  const options = { history: { maxRuns: 10, maxAge: '1d' }, tasks: { 'lazy-cron:housekeeping': { enabled: true } } };
  const { cron, scheduler, outcomes } = await startManualApp({
    options,
    tasks: [[{ name: 'busy' }], [{ name: 'rare' }]],
  });
  await cron.dispatch('rare');
  await cron.dispatchMany(
    'busy',
    Array.from({ length: 300 }, (_, key) => ({ key: String(key), delay: `${Math.floor(key / 290)}s` })),
  );
  await scheduler.advance('1h');
  expect((await cron.history({ name: 'busy' })).items.map(({ key }) => Number(key) >= 290)).toEqual(
    Array(10).fill(true),
  );
  expect(await outcomes('rare')).toHaveLength(1);
  scheduler.skip('1d');
  await scheduler.runDue();
  expect([await outcomes('busy'), await outcomes('rare')]).toEqual([[], []]);
});

test('with successes off, only the other outcomes are kept', async () => {
  const handler = ({ payload }) => (payload ? Promise.reject(new Error('no')) : undefined);
  const { cron, outcomes } = await startManualApp({
    options: { history: { successes: false } },
    tasks: [[{ name: 'job' }, handler]],
  });
  await cron.dispatchMany('job', [{ payload: true }, { payload: false }]);
  await cron.run();
  expect(await outcomes('job')).toEqual(['failed']);
});

test('history pages across tasks, newest first', async () => {
  const { cron } = await startManualApp({ tasks: [[{ name: 'a' }], [{ name: 'b' }]] });
  for (const name of ['a', 'b', 'a']) await cron.runNow(name);
  const first = await cron.history({ limit: 2 });
  const rest = await cron.history({ after: first.next });
  expect([...first.items, ...rest.items].map(({ id, name }) => `${id}${name}`)).toEqual(['3a', '2b', '1a']);
});
