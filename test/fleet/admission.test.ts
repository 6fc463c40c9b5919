import { context, trace } from '@opentelemetry/api';
import { expect, onTestFinished, test } from 'vitest';
import { Database } from '../../src/database/database.service.js';
import { freshStorage, noServer, queryServer } from '../support/database.js';
import { post, startHead } from './support.js';

const statuses = async ({ fleet }, { id }) =>
  (await fleet.ladder({ installId: id })).items.map(({ status }) => status).reverse();

test('F1: an install that picks up an update and goes silent loses its slot, and counts toward the halt', async () => {
  const head = await startHead({ fleet: { runCap: 1 } });
  const [a, b] = await head.enroll('a b c');
  await head.publish('1.1.0');
  await a.pickUp();
  await head.pass(10);
  expect(await head.holders()).toEqual(['a']);
  await head.pass(1);
  expect([await statuses(head, a), await head.holders()]).toEqual([['silent'], ['b']]);

  await b.pickUp();
  await head.pass(11);
  expect(await head.fleet.rollout()).toMatchObject({ state: 'halted', failedInstallIds: [a.id, b.id] });
  expect(await head.holders()).toEqual([]);
});

test('F2: an install that keeps checking in and never reports still loses its slot', async () => {
  const head = await startHead({ fleet: { runCap: 1 } });
  const [a] = await head.enroll('a b');
  await head.publish('1.1.0');
  for (let minute = 0; minute < 2; minute++) {
    expect((await a.checkIn()).order).toMatchObject({ kind: 'update' });
    await head.pass(1);
  }
  expect((await a.checkIn()).order).toBeNull();
  expect([await statuses(head, a), await head.holders()]).toEqual([['not_picked_up'], ['b']]);
});

test('an order ends at orderTimeout however faithfully it is reported, and its member is told first', async () => {
  const head = await startHead({ fleet: { orderTimeout: '12m' } });
  const [a] = await head.enroll('a');
  await head.publish('1.1.0');
  const { id } = await a.pickUp();
  await head.pass(8);
  expect(await a.report(id, 'running')).toMatchObject({ open: true, expiresInSeconds: 240 });
  await head.pass(4);
  expect([(await a.report(id, 'running')).open, await head.holders()]).toEqual([false, ['a']]);
  await head.pass(1);
  expect(await statuses(head, a)).toEqual(['timed_out']);
});

test.skipIf(noServer)('F4: 50 check-ins at once on two heads give two orders', async () => {
  const options = { ...freshStorage(), mode: 'cron' };
  const [one, two] = [await startHead({ options }), await startHead({ options })];
  const installs = await one.enroll(50, { nudgeUrl: null });
  await one.publish('1.1.0');

  const checkIn = ({ key, url }, i) =>
    post(`${(i % 2 ? one : two).url}/fleet/v1/membership/check`, key, { version: '1.0.0', url });
  const blocked = `SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%${options.schema}%'`;

  // One slot is left, and holding the row makes each head count it as free before the other has written.
  await installs[0].checkIn();
  const { sent } = await one.app.get(Database).transaction(async (sql) => {
    await sql.query('SELECT FROM $schema.fleet_state FOR UPDATE');
    const sent = Promise.all(installs.map(checkIn));
    await expect.poll(() => queryServer(blocked)).toHaveLength(2);
    return { sent };
  });
  const replies = await sent;

  expect(replies.every(({ status }) => status === 200)).toBe(true);
  expect(replies.filter(({ order }) => order)).toHaveLength(2);
  expect(await one.holders()).toHaveLength(2);
  expect((await one.fleet.ladder()).items).toHaveLength(2);
});

test('F5: a cap raised in mid-drain applies at once, and the holders are listed', async () => {
  const head = await startHead();
  const [a] = await head.enroll('a b c d e f');
  await head.publish('1.1.0');
  await head.fleet.setRunCap(4);
  const { slots } = await head.fleet.overview();
  expect([slots.runCap, slots.holders.map(({ name }) => name).toSorted()]).toEqual([4, ['a', 'b', 'c', 'd']]);

  await head.fleet.setRunCap(null);
  await a.work();
  expect(await head.holders()).toEqual(['b', 'c', 'd']);
});

test("F8: the first attempt's report, arriving during the second, does not finish the second", async () => {
  const head = await startHead();
  const [a] = await head.enroll('a');
  await head.publish('1.1.0');
  const first = await a.pickUp();
  await head.pass(11);
  await head.leap('15m');
  const second = await a.pickUp();

  await a.report(first.id, 'failed');

  expect(await statuses(head, a)).toEqual(['failed', 'running']);
  expect((await a.report(second.id, 'running')).open).toBe(true);
});

test('F9: the nudge times out, and the next check-in shows the target version: updated, with no alert', async () => {
  const head = await startHead({ fleet: { nudgeTimeout: '50ms' } });
  const [a] = await head.enroll('a');
  a.answer = () => {};
  await head.publish('1.1.0');
  expect((await head.fleet.ladder()).items).toMatchObject([{ status: 'unreachable', log: 'no answer within 50ms' }]);

  expect((await a.checkIn({ version: '1.1.0' })).order).toBeNull();

  expect((await head.fleet.ladder()).items).toMatchObject([{ status: 'succeeded', inferred: true }]);
  expect(await head.alerted()).toEqual([]);
});

test('a reported outcome stands, and an inferred one yields to a report', async () => {
  const head = await startHead({ fleet: { runCap: 3 } });
  const [a, b, c] = await head.enroll('a b c');
  await head.publish('1.1.0');
  const done = await a.work();
  for (const status of ['failed', 'running', 'succeeded']) expect((await a.report(done.id, status)).open).toBe(false);
  const [guessed, slow] = [await b.pickUp(), await c.pickUp()];
  await b.checkIn({ version: '1.1.0' });
  await head.pass(11);
  await c.report(slow.id, 'succeeded');
  await b.report(guessed.id, 'rolled_back');

  expect([await statuses(head, a), await statuses(head, b), await statuses(head, c)]).toEqual([
    ['succeeded'],
    ['rolled_back'],
    ['succeeded'],
  ]);
  expect((await head.fleet.installs()).items.map(({ version }) => version)).toEqual(['1.1.0', '1.0.0', '1.1.0']);
  expect(await head.fleet.rollout()).toMatchObject({ state: 'active', failedInstallIds: [b.id] });
});

test('the first running report binds the order to its runner', async () => {
  const head = await startHead();
  const [a, b] = await head.enroll('a b');
  await head.publish('1.1.0');
  const { id } = (await a.checkIn()).order;

  expect(await a.report(id, 'running', { runner: 'one' })).toMatchObject({ open: true, expiresInSeconds: 600 });
  expect((await a.report(id, 'running', { runner: 'two' })).open).toBe(false);
  await a.report(id, 'failed', { runner: 'two' });
  expect((await b.report(id, 'failed')).status).toBe(404);
  expect(await statuses(head, a)).toEqual(['running']);
});

test('a failed nudge frees the slot and backs off, unless the order was picked up; a redirect is not followed', async () => {
  const head = await startHead({ fleet: { runCap: 1 } });
  const [a, b] = await head.enroll('a b');
  a.answer = (_request, response) => response.writeHead(307, { location: b.url }).end();
  b.answer = async (request) => {
    const { order } = await post(`${head.url}/fleet/v1/membership/check`, b.key, { version: b.version, url: b.url });
    await post(`${head.url}/fleet/v1/health-report`, b.key, { orderId: order.id, status: 'running' });
    request.socket.destroy();
  };
  await head.publish('1.1.0');

  expect([head.nudged, await statuses(head, a), await statuses(head, b)]).toEqual([
    ['a', 'b'],
    ['unreachable'],
    ['running'],
  ]);
  const { clearsAt } = (await head.fleet.explain(a.id)).update.gates.find(({ name }) => name === 'reachable');
  expect(clearsAt - head.scheduler.now).toBeGreaterThanOrEqual(30_000);
});

test('an install whose nudges fail gets its order when it checks in', async () => {
  const head = await startHead();
  const [a] = await head.enroll('a');
  a.answer = (_request, response) => response.writeHead(403).end();
  await head.publish('1.1.0');
  expect(await a.work()).toMatchObject({ version: '1.1.0' });
});

test('an install that cannot be nudged polls faster as its turn nears, and has its slot held', async () => {
  const head = await startHead({ fleet: { runCap: 1 } });
  const before = await head.enroll('a b c d e f g');
  const [nat] = await head.enroll('nat', { nudgeUrl: null });
  const [later] = await head.enroll('later');
  await head.publish('1.1.0');

  const waits: number[] = [];
  for (const install of before) {
    waits.push((await nat.checkIn()).checkInAfterSeconds);
    await install.work();
  }

  expect(waits).toEqual(waits.toSorted((x, y) => y - x));
  expect([waits[0] > 90, waits.at(-1) < 20]).toEqual([true, true]);
  expect(await head.holders()).toEqual(['nat']);
  await nat.work();
  expect(head.nudged.slice(-2)).toEqual(['g', later.name]);
  expect((await nat.checkIn()).checkInAfterSeconds).toBeGreaterThan(3 * 3600 - 1);
});

test('an install that cannot be nudged is told to come back for its window, and holds no slot while away', async () => {
  const head = await startHead();
  const [nat] = await head.enroll('nat', { nudgeUrl: null, maintenanceWindow: '01:00-02:00' });
  await head.publish('1.1.0');
  const { order, checkInAfterSeconds } = await nat.checkIn();
  expect([order, Math.floor(checkInAfterSeconds / 60)]).toEqual([null, 60]);
  await head.leap(`${checkInAfterSeconds}s`);
  expect(await head.holders()).toEqual([]);
  expect((await nat.checkIn()).order).toMatchObject({ version: '1.1.0' });
});

test('critical updates go first, then the rest by how long they have waited', async () => {
  const head = await startHead({ fleet: { runCap: 1 } });
  const [a, b, c] = await head.enroll('a b c', { autoUpdate: false });
  const [d] = await head.enroll('d');
  for (const { id } of [a, c, b]) {
    await head.fleet.backUpNow(id);
    head.scheduler.skip('1s');
  }
  await head.publish('1.1.0', { critical: true });
  for (const install of [a, d, c, b]) await install.work();
  expect(head.nudged).toEqual(['a', 'd', 'c', 'b']);
});

test('installs on one server go one at a time, and hold up nobody behind them', async () => {
  const head = await startHead({ fleet: { runCap: 3 } });
  const crowd = await head.enroll(250, { server: 'web1' });
  const [x] = await head.enroll('x y z');
  await head.publish('1.1.0');
  expect(await head.holders()).toEqual(['n0', 'x', 'y']);
  await x.work();
  await head.fleet.suspend(crowd.slice(1, 240).map(({ id }) => id));
  await crowd[0].work();
  expect(await head.holders()).toEqual(['n240', 'y', 'z']);
});

test('only the disabled mode stops admission, and an operator can free a slot', async () => {
  const head = await startHead({ options: { mode: undefined }, fleet: { runCap: 1 } });
  const [a] = await head.enroll('a b');
  await head.cron.setMode('disabled');
  await head.publish('1.1.0');
  expect([(await a.checkIn()).order, await head.holders()]).toEqual([null, []]);
  await head.cron.setMode('cron');
  await head.cron.setMaintenance(true);
  await head.pass(1);
  const { id } = await a.pickUp();

  await head.fleet.freeSlot(a.id);

  expect([(await a.report(id, 'running')).open, await head.holders()]).toEqual([false, ['b']]);
});

test("the head's own downtime is held against no install", async () => {
  const head = await startHead();
  const [a] = await head.enroll('a b');
  await head.publish('1.1.0');
  const { id } = await a.pickUp();
  head.scheduler.skip('3h');
  await head.pass(1);

  expect(await head.holders()).toEqual(['a', 'b']);
  expect((await a.report(id, 'running')).open).toBe(true);
});

test('a nudge that a dying head never sent is sent by the next tick', async () => {
  const head = await startHead();
  await head.enroll('a');
  await head.pass(1);
  await head.publish('1.1.0');
  await head.sql(`UPDATE $schema.fleet_orders SET nudge = 'pending'`);
  await head.pass(1);
  expect(head.nudged).toEqual(['a', 'a']);
});

test('each nudge has a span', async () => {
  const spans: any[] = [];
  const startActiveSpan = (name, { attributes }, work) => {
    const span: any = { name, attributes, setStatus: (status) => (span.status = status), end: () => spans.push(span) };
    return context.with(context.active(), work, undefined, span);
  };
  trace.setGlobalTracerProvider({ getTracer: () => ({ startActiveSpan }) } as any);
  onTestFinished(() => trace.disable());
  const head = await startHead();
  const [a] = await head.enroll('a');
  a.answer = (_request, response) => response.writeHead(500).end();
  await head.publish('1.1.0');
  expect(spans).toMatchObject([
    {
      name: 'fleet.nudge',
      attributes: { 'fleet.install.id': a.id },
      status: { code: 2, message: 'the nudge was answered 500' },
    },
  ]);
});

test('a shutdown waits for the nudges in flight, and not for a whole line of dead installs', async () => {
  const head = await startHead({ fleet: { nudgeTimeout: '200ms' } });
  for (const install of await head.enroll(200)) install.answer = () => {};
  await head.fleet.publishRelease({ version: '1.1.0' });
  await head.close();
  expect([head.nudged.length >= 2, head.nudged.length < 100]).toEqual([true, true]);
});
