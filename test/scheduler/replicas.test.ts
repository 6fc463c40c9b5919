import { describe, expect, onTestFinished, test } from 'vitest';
import { startApp, startManualApp } from '../support/app.js';
import { freshStorage, noServer, queryServer, serverUrl } from '../support/database.js';
import { startProxy } from '../support/proxy.js';
import { startReplica } from '../support/replica.js';

const historyOf = ({ schema }) =>
  queryServer(`SELECT name, outcome, attempt, due_at FROM ${schema}.task_runs ORDER BY id`);

describe.skipIf(noServer)('several processes', () => {
  test('S21: four that boot together migrate once, and a burst of requests starts each due run once', async () => {
    const storage = freshStorage();
    const tasks = Array.from({ length: 30 }, (_, index) => ({ name: `task${index}`, every: '1h', takes: 20 }));
    const replicas = await Promise.all(
      [1, 2, 3, 4].map(() => startReplica({ options: { ...storage, resident: false }, tasks })),
    );
    const migrations = await queryServer(`SELECT name FROM ${storage.schema}.lazy_cron_migrations`);
    expect(new Set(migrations.map(({ name }) => name)).size).toBe(migrations.length);
    expect(await queryServer(`SELECT FROM ${storage.schema}.scheduled_tasks WHERE name LIKE 'task%'`)).toHaveLength(30);
    expect(await historyOf(storage)).toEqual([]);

    await Promise.all(replicas.flatMap(({ url }) => Array.from({ length: 25 }, () => fetch(`${url}/page`))));
    await expect.poll(() => historyOf(storage)).toHaveLength(30);
    for (const { child } of replicas) child.kill('SIGTERM');
    await Promise.all(replicas.map(({ exited }) => exited));
    const started = replicas.flatMap((replica) => replica.matching(/^start/)).map((line) => line.split(' ')[1]);
    expect(started.sort()).toEqual(tasks.map(({ name }) => name).sort());
  });

  test('S1, S17: three, with clocks 10 minutes slow, right and 5 seconds fast, run each occurrence once and do not spin', async () => {
    const proxy = await startProxy(serverUrl);
    onTestFinished(proxy.close);
    const storage = freshStorage();
    const setup = {
      options: { ...storage, database: { url: proxy.url } },
      tasks: [{ name: 'tick', cron: '* * * * * *' }],
    };
    const replicas = await Promise.all([-600_000, 0, 5000].map((clockSkew) => startReplica({ ...setup, clockSkew })));
    const [statements, runs, since] = [proxy.statements, (await historyOf(storage)).length, Date.now()];
    await expect.poll(async () => (await historyOf(storage)).length).toBeGreaterThan(runs + 3);
    const occurrences = replicas.flatMap((replica) => replica.matching(/^start/));
    expect(new Set(occurrences).size).toBe(occurrences.length);
    expect((proxy.statements - statements) / ((Date.now() - since) / 1000)).toBeLessThan(40);
  });

  test('S19: a run whose process is killed is shown as crashed after one lease, and tried once more', async () => {
    const storage = freshStorage();
    const options = { ...storage, lease: '2s' };
    const doomed = await startReplica({ options, tasks: [{ name: 'monthly', every: '30d', takes: 60_000 }] });
    const [, occurrence] = await doomed.waitFor(/^start monthly (\S+) attempt 1/);
    doomed.child.kill('SIGKILL');
    const attempts: unknown[] = [];
    const { outcomes } = await startApp({
      options,
      tasks: [
        [{ name: 'monthly', every: '30d' }, (run) => attempts.push([run.scheduledFor.toISOString(), run.attempt])],
      ],
    });
    await expect.poll(() => outcomes('monthly')).toEqual(['crashed', 'succeeded']);
    expect(attempts).toEqual([[occurrence, 2]]);
  });

  test('work that one stores, and a mode that one sets, reach another at once', async () => {
    const options = freshStorage();
    const worker = await startApp({ options, tasks: [[{ name: 'mail' }]] });
    const web = await startApp({ options: { ...options, resident: false } });
    await web.cron.dispatch('mail');
    await expect.poll(() => worker.outcomes('mail')).toHaveLength(1);

    await worker.cron.setMode('disabled');
    await worker.cron.dispatch('mail');
    expect(await worker.cron.run()).toMatchObject({ ran: [] });
    await web.cron.setMode('auto');
    await expect.poll(() => worker.outcomes('mail')).toHaveLength(2);
  });

  test('everyProcess runs in each, and leaves no row behind', async () => {
    const options = freshStorage();
    const ran: number[] = [];
    const start = (replica) =>
      startApp({ options, tasks: [[{ name: 'cache', every: '1h', everyProcess: true }, () => ran.push(replica)]] });
    const [first, second] = [await start(1), await start(2)];
    await expect.poll(() => first.outcomes('cache')).toHaveLength(2);
    await first.cron.deferTaskNow('cache');
    await expect.poll(() => ran.toSorted((a, b) => a - b)).toEqual([1, 1, 2, 2]);
    await first.close();
    expect(await second.sql(`SELECT FROM $schema.scheduled_tasks WHERE kind LIKE 'process:%'`)).toHaveLength(1);
  });

  test("S23: old and new versions neither run, fail nor spin on each other's tasks", async () => {
    const proxy = await startProxy(serverUrl);
    const storage = freshStorage();
    const fresh = await startApp({ options: { ...storage, mode: 'cron' }, tasks: [[{ name: 'new', every: '1s' }]] });
    await fresh.cron.dispatch('new');
    const old = await startApp({
      options: { ...storage, database: { url: proxy.url } },
      tasks: [[{ name: 'old', every: '1h' }]],
    });
    onTestFinished(() => old.close().then(proxy.close));
    await expect.poll(() => fresh.outcomes('old')).toEqual(['succeeded']);
    const before = proxy.statements;
    for (let request = 0; request < 100; request++) await fetch(`${old.url}/page`);
    expect(proxy.statements - before).toBeLessThan(10);
    expect((await fresh.cron.run()).ran).toEqual(['new', 'new']);
  });
});

test('a task that nothing declares is pruned after 7 days of activity, unless an operator edited it', async () => {
  const options = { ...freshStorage(), tasks: { 'lazy-cron:housekeeping': { enabled: true } } };
  const before = await startManualApp({
    options,
    tasks: [[{ name: 'gone', every: '1h' }], [{ name: 'edited', every: '1h' }]],
  });
  await before.cron.setEnabled('edited', false);
  await before.cron.dispatch('gone');
  await before.close();

  const { scheduler, row, cron } = await startManualApp({
    options,
    now: '2027-04-01T00:00Z',
    tasks: [[{ name: 'kept' }]],
  });
  // The first month, with the whole app off, does not count.
  await scheduler.advance('6d 22h');
  expect(await row('gone')).toBeDefined();
  await scheduler.advance('2h');
  expect(await row('gone')).toBeUndefined();
  expect([await row('edited'), await row('kept')]).toMatchObject([{ name: 'edited' }, { name: 'kept' }]);
  expect((await cron.listDispatches('gone')).items).toHaveLength(1);
});
