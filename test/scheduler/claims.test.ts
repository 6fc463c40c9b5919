import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { heldHandler, startApp, startManualApp, startTimes } from '../support/app.js';
import { freshStorage, noServer, serverUrl } from '../support/database.js';
import { startProxy } from '../support/proxy.js';

const fail = () => {
  throw new Error('boom');
};

describe('failures', () => {
  test('S7: whatever is thrown is recorded within bounds, the hook fires, and other tasks run', async () => {
    const thrown = { string: 'plain', nothing: undefined, huge: new Error(`a\0b${'x'.repeat(5e6)}`) };
    const seen = {};
    const { cron } = await startManualApp({
      options: { hooks: { onFailure: ({ name, error }) => (seen[name] = error) } },
      tasks: [
        ...Object.entries(thrown).map(([name, value]) => [{ name, every: '1h' }, () => Promise.reject(value)]),
        [{ name: 'fine', every: '1h' }],
      ],
    });
    const { ran, failed } = await cron.run();
    expect(ran).toHaveLength(4);
    expect(failed.sort()).toEqual(['huge', 'nothing', 'string']);
    expect(seen).toStrictEqual(thrown);
    const errors = Object.fromEntries((await cron.history()).items.map(({ name, error }) => [name, error]));
    expect(errors).toMatchObject({ string: 'plain', nothing: 'Threw undefined', fine: null });
    expect(errors.huge).toMatch(/^Error: a\uFFFDbxxx/);
    expect(errors.huge.length).toBeLessThanOrEqual(8000);
  });

  test("an error's cause is kept, and its other properties are not", async () => {
    const error = Object.assign(new Error('call failed', { cause: new Error('refused') }), {
      config: { token: 'hunter2' },
    });
    const { cron } = await startManualApp({ tasks: [[{ name: 'call' }, () => Promise.reject(error)]] });
    const { message } = await cron.runNow('call');
    expect(message).toMatch(/call failed[^]*Caused by: Error: refused/);
    expect(message).not.toContain('hunter2');
  });

  test('a failed task waits for its next regular time', async () => {
    const { scheduler } = await startManualApp({ tasks: [[{ name: 'flaky', every: '1h' }, fail]] });
    expect(startTimes(await scheduler.advance('90m'))).toEqual(['2027-03-01T00:00', '2027-03-01T01:00']);
  });

  test('with retry it tries after 5 minutes, doubling, and never later than the regular time', async () => {
    const { scheduler } = await startManualApp({
      tasks: [[{ name: 'flaky', cron: '0 1,2 * * *', retry: true }, fail]],
    });
    const runs = await scheduler.advance('2h');
    expect(
      runs.map(({ startedAt, attempt, scheduledFor }) => [
        startedAt.toISOString().slice(11, 16),
        attempt,
        scheduledFor.getUTCHours(),
      ]),
    ).toEqual([
      ['01:00', 1, 1],
      ['01:05', 2, 1],
      ['01:15', 3, 1],
      ['01:35', 4, 1],
      ['02:00', 1, 2],
    ]);
  });

  test('a timeout aborts the signal and is recorded at once, and the task does not overlap the handler that ignores it', async () => {
    const { runs, handler, release } = heldHandler();
    const { cron, outcomes } = await startApp({ tasks: [[{ name: 'hangs', timeout: '50ms' }, handler]] });
    expect(await cron.runNow('hangs')).toMatchObject({ status: 'failed', outcome: 'timed_out' });
    expect(runs[0].signal.reason.message).toBe('The run timed out after 50ms.');
    expect(await cron.runNow('hangs')).toEqual({ status: 'busy' });
    release();
    await expect.poll(async () => (await cron.runNow('hangs')).status).toBe('succeeded');
    expect(await outcomes('hangs')).toEqual(['timed_out', 'succeeded']);
  });

  test('a handler that never ends after its timeout loses the task after one more lease', async () => {
    const { runs, handler } = heldHandler();
    await startApp({
      options: { lease: '500ms' },
      tasks: [[{ name: 'hangs', every: '10ms', timeout: '50ms' }, handler]],
    });
    await expect.poll(() => runs.length).toBeGreaterThan(1);
  });
});

describe('asking for a run', () => {
  test('runNow ignores the floor, the switch, the conditions and the mode', async () => {
    const task = { name: 'held', every: '1h', minHour: 23, enabled: false, when: () => false };
    const { cron } = await startApp({ options: { mode: 'disabled' }, tasks: [[task]] });
    expect(await cron.runNow('held')).toMatchObject({ status: 'succeeded', trigger: 'manual' });
    await expect(cron.runNow('hold')).rejects.toThrow('There is no task "hold". Did you mean "held"?');
  });

  test('deferTaskNow calls coalesce, and those during a run cause one more', async () => {
    const { runs, handler, release } = heldHandler();
    const { cron, outcomes, row } = await startApp({
      options: { resident: false },
      tasks: [[{ name: 'sync' }, handler]],
    });
    await Promise.all([1, 2, 3].map(() => cron.deferTaskNow('sync')));
    await expect.poll(() => runs.length).toBe(1);
    for (let call = 0; call < 3; call++) await cron.deferTaskNow('sync');
    release();
    await expect.poll(() => outcomes('sync')).toEqual(['succeeded', 'succeeded']);
    expect(await row('sync')).toMatchObject({ next_run_at: null, status: 'succeeded' });
  });

  test('a budget stops new runs, and the rest is reported and rolls on', async () => {
    const tasks = ['a', 'b', 'c'].map((name) => [
      { name, every: '1h' },
      (run) => sleep(Math.min(+run.deadline - Date.now() + 20, 1500)),
    ]);
    const { cron } = await startApp({ options: { mode: 'cron', concurrency: 2 }, tasks });
    const first = await cron.run({ budget: '1s' });
    expect(first.ran).toHaveLength(2);
    expect(first.remaining).toHaveLength(1);
    expect(await cron.run({ budget: '1s' })).toMatchObject({ ran: first.remaining, remaining: [] });
  });

  test('one pass runs a task once, however short its interval', async () => {
    const tasks = [[{ name: 'eager', every: '1ms' }], [{ name: 'slow', every: '1h' }, () => sleep(200)]];
    const { cron } = await startApp({ options: { mode: 'cron' }, tasks });
    expect((await cron.run()).ran).toEqual(['eager', 'slow']);
  });
});

describe('lanes', () => {
  test('nothing is claimed beyond what can start, and a full lane delays no other', async () => {
    const { runs, handler } = heldHandler();
    const { cron, sql, outcomes } = await startApp({
      options: { concurrency: 3 },
      tasks: [[{ name: 'bulk' }, handler], [{ name: 'declared' }]],
    });
    await cron.dispatchMany(
      'bulk',
      Array.from({ length: 50 }, () => ({})),
    );
    await expect.poll(() => runs.length).toBe(3);
    await cron.deferTaskNow('declared');
    await expect.poll(() => outcomes('declared')).toEqual(['succeeded']);
    expect(await sql(`SELECT FROM $schema.scheduled_tasks WHERE status = 'running'`)).toHaveLength(3);
  });

  test("one task's backlog does not starve another", async () => {
    const { cron } = await startManualApp({
      options: { concurrency: 1 },
      tasks: [[{ name: 'bulk' }], [{ name: 'urgent' }]],
    });
    await cron.dispatchMany(
      'bulk',
      Array.from({ length: 100 }, () => ({})),
    );
    await cron.dispatch('urgent');
    const { ran } = await cron.run();
    expect(ran).toHaveLength(101);
    expect(ran.indexOf('urgent')).toBeLessThan(2);
  });
});

describe.skipIf(noServer)('leases', () => {
  test('S8, S22: a run that lasts ten leases and many intervals is not started again by either replica', async () => {
    const { runs, handler } = heldHandler();
    const setup = {
      options: { ...freshStorage(), lease: '900ms' },
      tasks: [[{ name: 'long', every: '50ms' }, handler]],
    };
    const [{ row }] = [await startApp(setup), await startApp(setup)];
    await expect
      .poll(async () => {
        const { lease_until, started_at } = await row('long');
        return lease_until - started_at;
      })
      .toBeGreaterThan(9000);
    expect(runs).toHaveLength(1);
  });

  test("a runner that loses its lease aborts, and its late result does not overwrite the newer run's", async () => {
    const options = { ...freshStorage(), mode: 'cron', resident: false, lease: '600ms' };
    const { runs, handler, release } = heldHandler();
    const stale = await startApp({
      options,
      tasks: [[{ name: 'job', every: '1h' }, (run) => handler(run).then(fail)]],
    });
    const other = await startApp({ options, tasks: [[{ name: 'job', every: '1h' }]] });
    const pass = stale.cron.run();
    await expect.poll(() => runs.length).toBe(1);
    await stale.sql(
      `UPDATE $schema.scheduled_tasks SET lease_until = $now, lease_token = 'expired' WHERE name = 'job'`,
    );
    expect(await other.cron.run()).toMatchObject({ ran: ['job', 'job'], failed: ['job'] });
    await expect.poll(() => runs[0].signal.aborted).toBe(true);
    release();
    await pass;
    expect(await other.outcomes('job')).toEqual(['crashed', 'succeeded']);
    expect(await other.row('job')).toMatchObject({ status: 'succeeded', last_error: null });
  });

  test('a completion that cannot be written is retried, and stands although the lease ran out', async () => {
    const proxy = await startProxy(serverUrl);
    const { runs, handler, release } = heldHandler();
    const options = { ...freshStorage(), database: { url: proxy.url }, lease: '300ms' };
    const { outcomes, logs, close } = await startApp({ options, tasks: [[{ name: 'job', every: '1h' }, handler]] });
    onTestFinished(() => close().then(proxy.close));
    await expect.poll(() => runs.length).toBe(1);
    proxy.refusing = true;
    proxy.cut();
    release();
    await sleep(900);
    proxy.refusing = false;
    await expect.poll(() => outcomes('job')).toEqual(['succeeded']);
    expect(runs).toHaveLength(1);
    expect(logs.filter((line) => line.includes('waiting for the database')).length).toBeLessThan(3);
  });

  test('a runner that is cut off aborts when its lease would have ended', async () => {
    const proxy = await startProxy(serverUrl);
    const { runs, handler, release } = heldHandler();
    const options = { ...freshStorage(), database: { url: proxy.url }, lease: '600ms' };
    const { close } = await startApp({ options, tasks: [[{ name: 'job', every: '1h' }, handler]] });
    onTestFinished(() => close().then(proxy.close));
    await expect.poll(() => runs.length).toBe(1);
    proxy.refusing = true;
    proxy.silence();
    await expect.poll(() => runs[0].signal.reason?.message).toBe('The run could not renew its lease.');
    proxy.refusing = false;
    proxy.cut();
    release();
  });

  test('a claim whose answer is lost is undone, and not taken for a crash', async () => {
    const proxy = await startProxy(serverUrl);
    const options = { ...freshStorage(), database: { url: proxy.url } };
    const { cron, outcomes, close } = await startApp({ options, tasks: [[{ name: 'once', retry: false }]] });
    onTestFinished(() => close().then(proxy.close));
    proxy.loseAnswerTo = /cut_off +=/;
    await cron.dispatch('once');
    await expect.poll(() => outcomes('once')).toEqual(['succeeded']);
    expect(proxy.loseAnswerTo).toBeUndefined();
  });
});

describe('crashes', () => {
  const die = (sql) =>
    sql(`UPDATE $schema.scheduled_tasks SET status = 'running', attempt = attempt + 1, lease_token = 'dead', lease_until = $now,
         started_at = $now, trigger = 'timer', host = 'gone' WHERE name = 'job' AND next_run_at IS NOT NULL`);

  test('a second crash ends the occurrence', async () => {
    const { scheduler, sql } = await startManualApp({ tasks: [[{ name: 'job', every: '1h', retry: true }]] });
    await sql(`UPDATE $schema.scheduled_tasks SET attempt = 1, crashes = 1`);
    await die(sql);
    expect((await scheduler.advance('59m')).map(({ outcome }) => outcome)).toEqual(['crashed']);
  });

  test('with retry: false a crashed run is not started again', async () => {
    const { scheduler, sql, cron } = await startManualApp({ tasks: [[{ name: 'job', every: '1h', retry: false }]] });
    await die(sql);
    await scheduler.advance('59m');
    expect((await cron.history()).items).toMatchObject([{ outcome: 'crashed', host: 'gone' }]);
  });

  test("a one-off's first rerun after a crash does not wait", async () => {
    const { scheduler, sql, cron } = await startManualApp({ tasks: [[{ name: 'job' }]] });
    await cron.dispatch('job');
    await die(sql);
    expect(await scheduler.runDue()).toMatchObject([{ outcome: 'crashed' }, { outcome: 'succeeded', attempt: 2 }]);
  });
});

test('S15: a blocked event loop makes a run late, once', async () => {
  const { cron, outcomes } = await startApp({ tasks: [[{ name: 'job' }]] });
  await cron.dispatch('job', null, { delay: '500ms' });
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2000);
  await expect.poll(() => outcomes('job')).toEqual(['succeeded']);
  expect((await cron.history()).items[0].latenessMs).toBeGreaterThan(1000);
});

test('a handler that blocks the event loop past its lease still succeeds, once', async () => {
  const block = async (run) => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500);
    await sleep(600, undefined, { signal: run.signal });
  };
  const { outcomes } = await startApp({ options: { lease: '2s' }, tasks: [[{ name: 'job', every: '1h' }, block]] });
  await expect.poll(() => outcomes('job')).toEqual(['succeeded']);
});
