import { LazyCronRegistry } from 'nestjs-lazy-cron';
import { FleetModule } from 'nestjs-lazy-cron/fleet';
import { expect, test } from 'vitest';
import { CheckIns } from '../../src/fleet/check-in/check-ins.service.js';
import { checkInReplySchema } from '../../src/protocol/messages.js';
import { ADAPTERS, startApp } from '../support/app.js';
import { noServer, freshStorage, serverUrl } from '../support/database.js';
import { startProxy } from '../support/proxy.js';
import { makeStrict, Public } from '../support/strict-app.js';
import { post, startHead } from './support.js';

test.each(ADAPTERS)('S29: the routes keep their wire format in a strict app on %s', async (adapter) => {
  const head = await startHead({
    adapter,
    prefix: '/api',
    configure: makeStrict,
    fleet: { controllerDecorators: [Public()] },
  });
  const [a] = await head.enroll('a');
  await head.publish('1.1.0');
  expect(checkInReplySchema.parse(await a.checkIn({ unknown: 1 }))).toEqual({
    license: { status: 'active', expiresAt: null },
    latestVersion: '1.1.0',
    order: { id: expect.any(String), kind: 'update', version: '1.1.0', backupFirst: false },
    checkInAfterSeconds: expect.any(Number),
    serverTime: '2027-03-01T00:00:00.000Z',
  });
  await a.work();
  const refused = await head.send('membership/check', 'lck_wrong', { version: '1.0.0', url: a.url });
  expect([refused.status, refused.headers.get('content-type')]).toEqual([
    401,
    expect.stringContaining('application/problem+json'),
  ]);
});

test('one bad request fails no other in its batch', async () => {
  const head = await startHead();
  const [a, b] = await head.enroll('a b');
  await head.publish('1.1.0');
  const { id } = (await a.checkIn()).order;
  const keyless = (url) => head.send('membership/check', undefined, { version: '1', url });
  const replies = await Promise.all([
    a.checkIn({ version: '1\0' }),
    a.checkIn({ facts: { big: 'x'.repeat(70_000) } }),
    a.checkIn({ facts: { nested: { deep: {} } } }),
    a.report('not-an-id', 'running'),
    a.report(id, 'done'),
    head.send('health-report', 'lck_wrong', { orderId: id, status: 'failed' }),
    a.checkIn({ facts: { note: 'nul \0 and \ud800' } }),
    a.checkIn({ url: `${a.url}/${'語'.repeat(1500)}` }),
    keyless(`${a.url}/${Array.from({ length: 1500 }, (_, i) => String.fromCodePoint(0x4e00 + i * 7)).join('')}`),
    a.report(id, 'running', { log: '\0\ud800' }),
    b.checkIn(),
    b.checkIn(),
  ]);
  expect(replies.map(({ status }) => status)).toEqual([400, 413, 400, 404, 400, 401, 200, 200, 200, 200, 200, 200]);
  expect(replies[4].detail).toMatch(/status must be 'running' or/);
});

test('a check-in with no key is answered unlicensed and listed, within a bound on rate and rows', async () => {
  const head = await startHead();
  await head.publish('1.1.0');
  await head.sql(`
    INSERT INTO $schema.unlicensed_installs
    SELECT 'old' || n, 'http://127.0.0.1/' || n, '1.0.0', $now, $now FROM generate_series(1, 990) n`);
  const checkIn = (n) =>
    post(`${head.url}/fleet/v1/membership/check`, undefined, { version: '1.0.0', url: `${head.site.url}/${n}` });
  expect(await checkIn(0)).toMatchObject({ license: { status: 'unlicensed' }, latestVersion: '1.1.0', order: null });

  const statuses: number[] = [];
  for (let sent = 0; sent < 600; sent += 50) {
    statuses.push(
      ...(await Promise.all(Array.from({ length: 50 }, (_, n) => checkIn(sent + n)))).map(({ status }) => status),
    );
  }

  expect(statuses.filter((status) => status !== 200)).toEqual([429]);
  expect(await head.fleet.unlicensed()).toHaveLength(1000);
  expect(head.site.requests).toEqual([]);
});

test('a key that floods the head is refused until the next minute, and no other key is', async () => {
  const head = await startHead();
  const [a, b] = await head.enroll('a b');
  const flood = () => head.app.get(CheckIns).checkIn(a.key, { version: a.version, url: a.url });
  await Promise.all(Array.from({ length: 5999 }, flood));
  head.scheduler.skip('15s');

  const replies = [await a.checkIn(), await a.checkIn(), await a.report('any', 'running'), await b.checkIn()];

  expect(replies.map(({ status }) => status)).toEqual([200, 429, 429, 200]);
  expect(replies[1].detail).toBe('The head takes 6000 requests with one key a minute.');
  expect(replies[1].headers.get('retry-after')).toBe('45');
  head.scheduler.skip('45s');
  expect(await a.checkIn()).toMatchObject({ status: 200 });
});

test('F15: 1,000 installs that return together are told to come back at different times', async () => {
  const head = await startHead();
  const installs = await head.enroll(1000);
  const hours: number[] = [];
  for (let from = 0; from < 1000; from += 100) {
    const replies = await Promise.all(installs.slice(from, from + 100).map((install) => install.checkIn()));
    hours.push(...replies.map(({ checkInAfterSeconds }) => checkInAfterSeconds / 3600));
  }
  expect([Math.min(...hours) >= 3, Math.max(...hours) <= 9]).toEqual([true, true]);
  expect(
    Math.max(
      ...Map.groupBy(hours, (wait) => Math.floor(wait * 6))
        .values()
        .map(({ length }) => length),
    ),
  ).toBeLessThan(75);
});

test('check-ins tick the scheduler', async () => {
  const head = await startHead({ real: true, options: { resident: false } });
  const [a] = await head.enroll('a');
  await a.checkIn();
  await expect.poll(() => head.outcomes('fleet:backup-scheduler')).toEqual(['succeeded']);
});

test.skipIf(noServer)(
  'an ordinary check-in is one statement, and a report with its admission two',
  async ({ onTestFinished }) => {
    const proxy = await startProxy(serverUrl);
    onTestFinished(proxy.close);
    const head = await startHead({ options: { ...freshStorage(), database: { url: proxy.url, poolSize: 1 } } });
    const installs = await head.enroll(8);
    await head.pass(1);
    await head.publish('1.1.0');
    const count = async (work) => {
      const before = proxy.statements;
      await work();
      return proxy.statements - before;
    };
    const [checkIns, reports]: number[][] = [[], []];
    for (const install of installs.slice(0, 6)) {
      const { id } = await install.pickUp();
      checkIns.push(await count(install.checkIn));
      reports.push(await count(() => install.report(id, 'succeeded')));
    }

    // The least, since the outbox's timer may add one of its own. A report's third records how the nudge went.
    expect([Math.min(...checkIns), Math.min(...reports)]).toEqual([1, 3]);
  },
);

test('with head: false nothing is registered or served', async () => {
  const { app, url } = await startApp({ imports: [FleetModule.forRoot({ head: false })] });
  expect(
    app
      .get(LazyCronRegistry)
      .all()
      .filter(({ name }) => name.startsWith('fleet:')),
  ).toEqual([]);
  expect((await post(`${url}/fleet/v1/membership/check`, undefined, {})).statusCode).toBe(404);
});

test.each([
  [{ runCap: 0 }, 'FleetModule: runCap must be at least 1, got 0'],
  [{ runcap: 2 }, 'Did you mean "runCap"?'],
  [{ orderTimeout: 7200 }, 'orderTimeout must be a duration with a unit'],
  [{ rings: [{ name: 'a' }, { name: 'A' }] }, 'rings must have different names'],
  [{ head: false }, 'it goes beside useFactory'],
])('the options %j fail boot', async (options: any, message) => {
  await expect(startApp({ imports: [FleetModule.forRootAsync({ useFactory: () => options })] })).rejects.toThrow(
    message,
  );
});
