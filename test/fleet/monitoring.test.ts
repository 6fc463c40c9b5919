import { Fleet, FleetModule } from 'nestjs-lazy-cron/fleet';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FleetRetentionStore } from '../../src/fleet/retention.store.js';
import { startApp } from '../support/app.js';
import { freshStorage, noServer } from '../support/database.js';
import { startHttp } from '../support/http.js';
import { lacks } from '../support/programs.js';
import { startSmtp } from '../support/smtp.js';
import { startTls } from '../support/tls.js';
import { startHead } from './support.js';

const probing = (probes = {}) => ({ probes: true, fleet: { probes: { confirmAfter: '0s', ...probes } } });

function fakeIntervals() {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
}

test('a probe fetches the enrolled URL, and confirms a failure before it says "down"', async () => {
  const head = await startHead(probing());
  const [blip, broken] = await head.enroll('blip broken');
  await head.enroll('nat', { nudgeUrl: null });
  let blips = 0;
  blip.answer = (_request, response) => response.writeHead(blips++ === 0 ? 503 : 200).end();
  broken.answer = (_request, response) => response.writeHead(502).end();
  await head.leap('1s');
  await head.leap('30m');

  expect(new Set(head.site.requests.map(({ url }) => url))).toEqual(new Set(['/blip', '/broken']));
  expect(await head.fleet.probes(blip.id)).toMatchObject([
    { up: true, status: 200, latencyMs: expect.any(Number) },
    { up: true },
  ]);
  expect((await head.fleet.install(broken.id)).health).toMatchObject({
    up: false,
    error: 'it answered 502',
    downSince: new Date('2027-03-01T00:00:01Z'),
  });
  broken.answer = blip.answer;
  await head.leap('30m');
  await head.alerted();
  expect(head.notices.map(({ title }) => title)).toEqual(['broken is down', 'broken is no longer down']);
});

test.skipIf(lacks('openssl'))('a probe meets an expired certificate', async () => {
  const head = await startHead(probing());
  const { id } = await head.fleet.enroll({
    name: 'shop',
    url: `https://127.0.0.1:${await startTls('20210101000000Z')}`,
  });
  await head.leap('1s');

  expect((await head.fleet.install(id)).health).toMatchObject({
    up: false,
    error: expect.stringContaining('CERT_HAS_EXPIRED'),
    certificateExpiresAt: new Date('2021-01-01'),
  });
  expect(await head.alerted()).toEqual(['alert install.down', 'alert certificate.expiring']);
});

test('probes that hang delay no nudge', async () => {
  const head = await startHead({
    real: true,
    options: { mode: 'cron' },
    ...probing({ concurrency: 20, timeout: '60s' }),
  });
  const hanging: any[] = [];
  for (const install of await head.enroll(20)) {
    install.answer = (request, response) => (request.method === 'GET' ? hanging.push(response) : response.end());
  }
  const pass = head.cron.runNow('fleet:probe');
  await expect.poll(() => hanging.length).toBe(20);

  await head.publish('1.1.0');

  expect((await head.fleet.ladder()).items.map(({ nudge }) => nudge)).toEqual(['accepted', 'accepted']);
  for (const response of hanging) response.end();
  expect((await pass).status).toBe('succeeded');
});

test('F16: a head that was down for a day gives one notice and a grace period', async () => {
  const head = await startHead({ now: '2027-03-02T00:00:00Z' });
  const [lost, ...rest] = await head.enroll(30);
  await head.pass(1);
  head.scheduler.skip('25h');
  await head.pass(2);
  expect(await head.alerted()).toEqual(['alert head.outage']);

  await Promise.all(rest.map((install) => install.checkIn()));
  await head.leap('11h');
  expect(await head.alerted()).toEqual(['alert head.outage', 'alert install.silent']);
  expect((await head.fleet.alerts({ open: true })).items).toMatchObject([{ installId: lost.id }]);
});

test('F17, F18: an install that never checks in is reported once in a week, by mail that was down at first', async () => {
  const smtp = await startSmtp();
  smtp.down = true;
  const head = await startHead({
    options: { tasks: { 'fleet:digest': { enabled: false } } },
    fleet: { alerts: { smtp: { url: smtp.url, from: 'head@example.com', to: 'ops@example.com' } } },
  });
  const [a] = await head.enroll('a');
  const subjects = async () => {
    await head.alerted();
    return smtp.mails.map(({ raw }) => /^Subject: (.*)/m.exec(raw)![1]);
  };
  await head.leap('23h');
  expect((await head.fleet.alerts()).items).toEqual([]);
  await head.leap('2h');
  expect(await subjects()).toEqual([]);

  smtp.down = false;
  for (let day = 0; day < 7; day++) await head.leap('1d');
  expect(await subjects()).toEqual(['a has never checked in, and was enrolled 1d 1h ago']);
  await a.checkIn();
  await head.leap('30m');
  expect((await subjects()).slice(1)).toEqual(['a is no longer silent']);
});

test("F19: an install's text stays text in mail headers and the log", async () => {
  const smtp = await startSmtp();
  const log = 'oops\r\nBcc: other@example.com\r\n\0<script>';
  const fail = async (alerts) => {
    const head = await startHead({ fleet: { alerts } });
    await expect(head.enroll('a', { name: 'a\r\nBcc: other@example.com' })).rejects.toThrow(
      'name must have no control characters',
    );
    const [a] = await head.enroll('a', { name: '<script>=cmd()' });
    await head.fleet.backUpNow(a.id);
    expect((await a.report((await a.pickUp()).id, 'failed', { log })).status).toBe(200);
    await head.alerted();
    return head;
  };

  await fail({ smtp: { url: smtp.url, from: 'head@example.com', to: 'ops@example.com' } });
  const [{ to, raw }] = smtp.mails;
  expect([to, raw.split('\r\n\r\n')[0]]).toEqual([['ops@example.com'], expect.not.stringContaining('Bcc')]);
  expect((await fail(undefined)).logs).toContain(
    'The backup of <script>=cmd() failed | oops Bcc: other@example.com �<script>',
  );
});

test.each(['auto', 'cron', 'disabled'])('the watchdog alerts once with no request at all, in %s mode', async (mode) => {
  fakeIntervals();
  const head = await startHead({ options: { mode } });
  for (let minute = 0; minute < 14; minute++) {
    vi.advanceTimersByTime(60_000);
    expect(await head.alerted()).toEqual(minute > 10 ? ['alert head.stale'] : []);
    head.scheduler.skip('1m');
  }
});

test('the stale-head alert clears with the next tick', async () => {
  const head = await startHead();
  const [a] = await head.enroll('a');
  await head.pass(1);
  head.scheduler.skip('11m');
  await a.checkIn();
  await head.pass(1);
  expect(await head.alerted()).toEqual(['alert head.stale', 'recovery head.stale']);
});

test.skipIf(noServer)('two heads raise one alert between them', async () => {
  fakeIntervals();
  const options = freshStorage();
  const heads = [await startHead({ options }), await startHead({ options })];
  await heads[0].sql(`UPDATE $schema.heartbeat SET beat_at = $now - interval '11 minutes'`);
  vi.advanceTimersByTime(60_000);
  expect([...(await heads[0].alerted()), ...(await heads[1].alerted())]).toEqual(['alert head.stale']);
});

test("in an app's own test suite the head sets no timer, and gives no order", async () => {
  fakeIntervals();
  vi.stubEnv('NODE_ENV', 'test');
  onTestFinished(() => void vi.unstubAllEnvs());
  const site = await startHttp();
  const imports = [FleetModule.forRoot({ allowAddresses: ['127.0.0.1'] })];
  const { app } = await startApp({ imports, adapter: null, options: { database: undefined, resident: true } });
  expect(vi.getTimerCount()).toBe(0);
  await app.get(Fleet).enroll({ name: 'a', url: site.url, version: '1.0.0' });
  await app.get(Fleet).publishRelease({ version: '1.1.0' });
  expect((await app.get(Fleet).ladder()).items).toEqual([]);
});

test('the dead-man URL is fetched each minute while the head ticks, and not otherwise', async () => {
  const monitor = await startHttp();
  const head = await startHead({ fleet: { deadManUrl: `${monitor.url}/ping` } });
  const [a] = await head.enroll('a');
  await head.pass(2);
  expect(monitor.requests).toHaveLength(3);
  head.scheduler.skip('20m');
  await a.checkIn();
  expect(monitor.requests).toHaveLength(3);
});

test('the digest goes out on Monday at 08:00', async () => {
  const head = await startHead({ now: '2027-03-01T07:58:00Z' });
  const [a] = await head.enroll('a b', { nudgeUrl: null });
  await head.publish('1.1.0');
  await a.work();
  await head.pass(1);
  expect(await head.alerted()).toEqual([]);
  await head.pass(1);
  expect(await head.alerted()).toEqual(['info fleet.digest']);
  expect(head.notices[0].detail).toContain('Versions: 1 on 1.1.0, 1 on 1.0.0.\nUpdates this week: 1 succeeded.');
});

test('orders, probes and the audit log are kept for their retention, and open alerts for as long as they are open', async () => {
  const head = await startHead({ probes: true, fleet: { retention: { audit: '3d', orders: '2d', probes: '1d' } } });
  const [a] = await head.enroll('a');
  await head.publish('1.1.0');
  await a.work('rolled_back');
  await head.leap('1s');
  const left = async () => {
    head.scheduler.skip('25h');
    for (const rule of head.app.get(FleetRetentionStore).rules) await rule();
    const { fleet } = head;
    return [
      await fleet.probes(a.id),
      (await fleet.ladder()).items,
      (await fleet.audit()).items,
      (await fleet.alerts()).items,
    ].map(({ length }) => length);
  };
  expect([await left(), await left(), await left()]).toEqual([
    [0, 1, 2, 1],
    [0, 0, 2, 1],
    [0, 0, 0, 1],
  ]);
});
