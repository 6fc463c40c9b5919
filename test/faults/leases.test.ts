import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Leases } from '../../src/scheduler/claims/leases.service.js';
import { heldHandler, startApp, startManualApp } from '../support/app.js';
import { freshStorage, noServer, serverUrl } from '../support/database.js';
import { startProxy } from '../support/proxy.js';

async function openTransaction() {
  const client = new pg.Client(serverUrl);
  await client.connect();
  await client.query('BEGIN');
  return client;
}

describe.skipIf(noServer)('with a server', () => {
  test('a lease is renewed although its row is locked at that moment', async () => {
    const options = { ...freshStorage(), lease: '10m' };
    const [job, other] = [heldHandler(), heldHandler()];
    const tasks = [
      [{ name: 'job', every: '1h' }, job.handler],
      [{ name: 'other' }, other.handler],
    ];
    const { cron, row } = await startApp({ options, tasks });
    const { id } = await cron.dispatch('other');
    await expect.poll(() => job.runs.length + other.runs.length).toBe(2);
    const before = (await row('job')).lease_until;

    // As saving a run's output does, or a deferTaskNow().
    const locker = await openTransaction();
    await locker.query(`SELECT FROM ${options.schema}.scheduled_tasks WHERE name = 'job' FOR UPDATE`);
    // Cancelling renews every lease at once.
    await cron.cancel(id);
    await locker.end();

    await expect.poll(async () => (await row('job')).lease_until > before).toBe(true);
  });

  test('a run keeps its lease, and is recorded, when every open connection goes silent', async () => {
    const proxy = await startProxy(serverUrl);
    const { runs, handler, release } = heldHandler();
    const options = { ...freshStorage(), database: { url: proxy.url }, lease: '9s' };
    const { sql, outcomes, close } = await startApp({ options, tasks: [[{ name: 'job', every: '1h' }, handler]] });
    onTestFinished(() => close().then(proxy.close));
    await expect.poll(() => runs.length).toBe(1);
    await Promise.all([1, 2, 3, 4, 5, 6].map(() => sql({ text: 'SELECT pg_sleep(0.1)', urgent: true })));
    const direct = await startApp({ options: { schema: options.schema, database: { url: serverUrl } } });
    const leaseEnd = async () => (await direct.row('job')).lease_until.getTime();

    proxy.silence();
    const before = await leaseEnd();

    await expect.poll(leaseEnd).toBeGreaterThan(before + 1000);
    expect(runs[0].signal.aborted).toBe(false);
    release();
    await expect.poll(() => outcomes('job')).toEqual(['succeeded']);
  });

  test('a claim that is answered after shutdown has ended starts nothing', async () => {
    const options = { ...freshStorage(), mode: 'cron', resident: false };
    const handler = vi.fn();
    const { cron, sql, close } = await startApp({ options, tasks: [[{ name: 'job' }, handler]] });
    const locker = await openTransaction();
    await locker.query(`SELECT FROM ${options.schema}.scheduled_tasks WHERE name = 'job' FOR UPDATE`);
    const late = cron.runNow('job');
    const blocked = `SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%' || $1 || '%'`;
    await expect.poll(() => sql(blocked, [options.schema])).toHaveLength(1);

    await close();
    await locker.end();

    expect(await late).toMatchObject({ outcome: 'interrupted' });
    expect(handler).not.toHaveBeenCalled();
  });
});

test('a run outlives a blocked event loop that kept it from reading the answer to a renewal', async () => {
  const block = async ({ signal }) => {
    // From a timer, so that the other timers fire before any answer is read.
    await sleep(1);
    void app.get(Leases).renew();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4200);
    await sleep(800, undefined, { signal });
  };
  const { app, cron, outcomes } = await startApp({ options: { lease: '4s' }, tasks: [[{ name: 'job' }, block]] });

  await cron.runNow('job');

  expect(await outcomes('job')).toEqual(['succeeded']);
});

test('a cancelled one-off is not tried again when its process dies', async () => {
  const handler = vi.fn();
  const { cron, scheduler, sql } = await startManualApp({ tasks: [[{ name: 'job' }, handler]] });
  const { id } = await cron.dispatch('job');
  await sql(`UPDATE $schema.scheduled_tasks SET status = 'running', attempt = 1, lease_token = 'dead',
             lease_until = $now, started_at = $now, trigger = 'timer', host = 'gone' WHERE kind = 'once'`);

  expect(await cron.cancel(id)).toBe(true);

  expect(await scheduler.advance('1h')).toMatchObject([{ outcome: 'crashed', willRetry: false }]);
  expect(handler).not.toHaveBeenCalled();
});

// The embedded database has no clock but this process's.
describe.skipIf(noServer)('a local clock that jumps a day ahead', () => {
  const realNow = Date.now;
  function jump() {
    vi.spyOn(Date, 'now').mockImplementation(() => realNow() + 86_400_000);
  }
  afterEach(() => void vi.restoreAllMocks());

  test('during a run does not postpone the next one', async () => {
    const { row, outcomes } = await startApp({ tasks: [[{ name: 'job', every: '1h' }, jump]] });
    await expect.poll(() => outcomes('job')).toEqual(['succeeded']);

    const { next_run_at, started_at } = await row('job');
    expect((next_run_at - started_at) / 3_600_000).toBeCloseTo(1, 1);
  });

  test("does not postpone a new schedule's first run", async () => {
    const { cron } = await startApp({ options: { resident: false }, tasks: [[{ name: 'job' }]] });
    jump();
    await cron.schedule('job', 'tenant', { every: '1h' });

    expect(await cron.run()).toMatchObject({ ran: ['job'] });
  });
});

test('a database that reads but refuses claims, as on a full disk, is reported once and asked ever less often', async () => {
  const { cron, sql, logs, outcomes } = await startApp({ tasks: [[{ name: 'job' }]] });
  await sql(`
    CREATE SEQUENCE $schema.refusals;
    CREATE FUNCTION $schema.refuse() RETURNS trigger LANGUAGE plpgsql AS
      'BEGIN PERFORM nextval(''$schema.refusals''); RAISE disk_full; END';
    CREATE TRIGGER refuse BEFORE UPDATE ON $schema.scheduled_tasks FOR EACH ROW EXECUTE FUNCTION $schema.refuse()`);
  await cron.dispatchMany('job', [{}]);
  await expect.poll(async () => (await sql('SELECT last_value FROM $schema.refusals'))[0].last_value > 2).toBe(true);
  await sql('DROP TRIGGER refuse ON $schema.scheduled_tasks');

  await expect.poll(() => outcomes('job')).toEqual(['succeeded']);
  await expect
    .poll(() => logs.filter((line) => line.includes('database')))
    .toEqual(['Tasks are waiting for the database: disk_full', 'The database is available.']);
});
