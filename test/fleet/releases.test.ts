import * as fc from 'fast-check';
import semver from 'semver';
import { expect, test } from 'vitest';
import { versionKey } from '../../src/fleet/releases/version.js';
import { startHead } from './support.js';

const rings = [{ name: 'canary', bake: '1h' }, { name: 'early', bake: '1h' }, { name: 'rest' }];
const actions = async ({ fleet }, action) => (await fleet.audit({ action })).items;

test('a release goes ring by ring, and each ring bakes', async () => {
  const head = await startHead({ fleet: { rings } });
  const [a] = await head.enroll('a', { ring: 'Canary' });
  const [b] = await head.enroll('b');
  await head.publish('1.1.0', { url: 'https://cdn.example/1.1.0.tgz', sha256: 'AB'.repeat(32) });
  expect((await b.checkIn()).order).toBeNull();
  expect(await a.work()).toMatchObject({
    kind: 'update',
    version: '1.1.0',
    url: 'https://cdn.example/1.1.0.tgz',
    sha256: 'ab'.repeat(32),
  });

  await head.leap('59m');
  expect(await head.holders()).toEqual([]);
  // The empty ring in between has nothing to bake.
  await head.pass(1);
  expect(await head.holders()).toEqual(['b']);
});

test('a critical release skips bake times and windows with no tick, and never a pin', async () => {
  const head = await startHead({ fleet: { rings } });
  const [a] = await head.enroll('a', { ring: 'canary' });
  await head.enroll('b', { maintenanceWindow: 'sun 03:00-04:00' });
  await head.enroll('pinned', { pinnedVersion: '1.0.5' });
  await head.publish('1.1.0', { critical: true });
  expect(await head.holders()).toEqual(['a']);
  await a.work();
  expect(await head.holders()).toEqual(['b']);
});

test('a ring in which nobody took the release holds it, and says so', async () => {
  const head = await startHead({ fleet: { rings } });
  const [a] = await head.enroll('a', { ring: 'canary' });
  await head.enroll('b');
  await head.publish('1.1.0');
  await a.work('rolled_back');
  await head.leap('5h');
  expect([await head.holders(), await head.alerted(/rollout/)]).toEqual([[], ['alert rollout.stalled']]);

  await head.fleet.promote('1.1.0', 'rest');
  expect(await head.holders()).toEqual(['b']);
  await head.leap('30m');
  expect(await head.alerted(/rollout/)).toEqual(['alert rollout.stalled', 'recovery rollout.stalled']);
});

test('an unreachable or absent install holds no ring for ever, and does not count toward the halt', async () => {
  const head = await startHead({ fleet: { rings, haltAfter: 1 } });
  const [a, dead] = await head.enroll('a dead', { ring: 'canary' });
  await head.enroll('away', { ring: 'canary', nudgeUrl: null });
  await head.enroll('b');
  dead.answer = (request) => request.socket.destroy();
  await head.publish('1.1.0', { critical: true });
  await a.work();
  expect(await head.holders()).toEqual([]);
  await head.leap('10h');
  expect(await head.holders()).toEqual(['b']);
});

test("updates start inside each install's window, in its own zone", async () => {
  const head = await startHead();
  await head.enroll('tokyo', { maintenanceWindow: 'mon-fri 09:02-10:00', timeZone: 'Asia/Tokyo' });
  await head.enroll('london', { maintenanceWindow: ['09:02', '10:00'], timeZone: 'Europe/London' });
  await head.publish('1.1.0');
  await head.pass(1);
  expect(await head.holders()).toEqual([]);
  await head.pass(1);
  expect(await head.holders()).toEqual(['tokyo']);
});

test('an install passes through required versions, stops at its pin, and is never offered a lower one', async () => {
  const head = await startHead({ fleet: { runCap: 5 } });
  for (const version of ['1.5.0', '2.0.0', '2.1.0', '3.0.0'])
    await head.publish(version, { required: version === '2.0.0' });
  await head.publish('9.0.0', { product: 'other' });
  const [old] = await head.enroll('old');
  const [pinned] = await head.enroll('pinned', { version: '2.0.0', pinnedVersion: '2.9' });
  const [ahead] = await head.enroll('ahead', { version: '4.0.0' });

  expect([(await old.work()).version, (await old.work()).version, (await pinned.work()).version]).toEqual([
    '2.0.0',
    '3.0.0',
    '2.1.0',
  ]);
  expect(await ahead.checkIn()).toMatchObject({ order: null, latestVersion: '3.0.0' });
  expect(await head.holders()).toEqual([]);
  await head.fleet.edit(pinned.id, { pinnedVersion: null });
  expect(await head.holders()).toEqual(['pinned']);
});

test('F3: a rollout that is paused for three days, then resumed, admits everyone left', async () => {
  const head = await startHead();
  const [a, b, ...rest] = await head.enroll('a b c d e');
  await head.publish('1.1.0');
  const running = await a.pickUp();
  const offered = (await b.checkIn()).order;
  await head.fleet.pause('1.1.0');
  expect((await b.report(offered.id, 'running')).open).toBe(false);
  await a.report(running.id, 'succeeded');
  await head.leap('3d');
  expect(await head.holders()).toEqual([]);

  await head.fleet.resume('1.1.0');
  for (const install of [b, ...rest]) await install.work();
  expect(await head.fleet.rollout()).toMatchObject({ finished: true, progress: { updated: 5 } });
});

test('F6: a promotion during a tick advances one ring, and two failures at once halt once', async () => {
  const head = await startHead({ fleet: { rings, runCap: 3 } });
  const [canary] = await head.enroll('canary', { ring: 'canary' });
  const [a, b] = await head.enroll('a b c', { ring: 'early' });
  await head.enroll('last');
  await head.publish('1.1.0');
  await canary.work();

  await Promise.all([head.leap('1h'), head.fleet.promote('1.1.0', 'early'), head.fleet.promote('1.1.0', 'early')]);
  expect([(await actions(head, 'release.promoted')).length, await head.holders()]).toEqual([1, ['a', 'b', 'c']]);

  const orders = [await a.pickUp(), await b.pickUp()];
  await Promise.all([a.report(orders[0].id, 'failed'), b.report(orders[1].id, 'rolled_back')]);
  expect(await actions(head, 'release.halted')).toMatchObject([{ actor: 'head' }]);
  expect([await head.alerted(/rollout/), await head.holders()]).toEqual([['alert rollout.halted'], []]);

  await head.fleet.resume('1.1.0');
  expect(await head.fleet.rollout()).toMatchObject({ state: 'active', failedInstallIds: [] });
  expect([await head.alerted(/rollout/), await head.holders()]).toEqual([
    ['alert rollout.halted', 'recovery rollout.halted'],
    ['c'],
  ]);
});

test("F7: when four of a ring's five installs are removed, the ring completes", async () => {
  const head = await startHead({ fleet: { rings: [{ name: 'canary' }, { name: 'rest' }] } });
  const [a, ...others] = await head.enroll('a b c d e', { ring: 'canary' });
  await head.enroll('last');
  await head.publish('1.1.0');
  await a.work();
  await head.fleet.remove(others.map(({ id }) => id));
  expect(await head.holders()).toEqual(['last']);
});

test('F10: a rolled-back version is not offered again; an install that always fails is backed off, then parked', async () => {
  const head = await startHead({ fleet: { haltAfter: false } });
  const [back, broken] = await head.enroll('back broken');
  await head.publish('1.1.0');
  await back.work('rolled_back');
  for (const wait of [15, 30]) {
    await broken.work('failed');
    await head.leap(`${wait - 1}m`);
    expect(await head.holders()).toEqual([]);
    await head.pass(1);
  }
  await broken.work('failed');
  await head.leap('20h');

  expect(await head.holders()).toEqual([]);
  expect((await head.fleet.explain(back.id)).update.summary).toMatch(/^It rolled 1.1.0 back/);
  expect((await head.fleet.explain(broken.id)).update.summary).toMatch(/^It is parked: 3 tries/);
  expect(await head.alerted(/update/)).toEqual(['alert update.failed', 'alert update.failed']);

  await head.fleet.retry(broken.id);
  await broken.work();
  await head.publish('1.1.1');
  expect((await back.work()).version).toBe('1.1.1');
  expect((await head.alerted(/update/)).slice(2)).toEqual(['recovery update.failed', 'recovery update.failed']);
});

test('an install that reports success and comes back unchanged is not updated for ever', async () => {
  const head = await startHead();
  const [a] = await head.enroll('a');
  await head.publish('1.1.0');
  for (let tries = 0; tries < 3; tries++) await a.report((await a.pickUp()).id, 'succeeded');
  expect((await a.checkIn()).order).toBeNull();
});

test('a skipped or recalled release is withdrawn, and publishing twice is harmless', async () => {
  const head = await startHead({ fleet: { runCap: 1 } });
  const [a, b] = await head.enroll('a b');
  await head.publish('1.1.0');
  await head.publish('v1.1');
  await expect(head.publish('1.1.0', { critical: true })).rejects.toThrow(
    'already published, with another value for critical',
  );
  await head.fleet.skip(a.id, '1.1.0');
  expect(await head.holders()).toEqual(['b']);
  await head.fleet.recall('1.1.0');

  expect(await b.checkIn()).toMatchObject({ order: null, latestVersion: null });
  await expect(head.fleet.resume('1.1.0')).rejects.toThrow('was recalled');
  await expect(head.fleet.pause('7.0.0')).rejects.toThrow('There is no release 7.0.0.');
  expect(await actions(head, 'release.published')).toHaveLength(1);
});

test('recalling a required release frees the installs that waited behind it', async () => {
  const head = await startHead();
  await head.publish('2.0.0', { required: true });
  await head.publish('3.0.0');
  await head.fleet.pause('2.0.0');
  const [a] = await head.enroll('a');
  await head.fleet.recall('2.0.0');
  expect([await head.holders(), (await a.work()).version]).toEqual([['a'], '3.0.0']);
});

test('F13: v1.5.15 and 1.5 are understood, 1.10.0 is newer than 1.9.0, and dev-main is accepted and explained', async () => {
  const head = await startHead({ fleet: { runCap: 9 } });
  const installs = await head.enroll('a b c d', { version: undefined });
  await head.publish('1.9.0');
  const orders: any[] = [];
  for (const [i, version] of ['v1.5.15', '1.5', '1.10.0', 'dev-main'].entries())
    orders.push((await installs[i].checkIn({ version })).order);

  expect(orders.map((order) => order?.version)).toEqual(['1.9.0', '1.9.0', undefined, undefined]);
  expect((await head.fleet.explain(installs[3].id)).update.summary).toMatch(/"dev-main", which is not comparable/);
  await expect(head.publish('latest')).rejects.toThrow(
    "version must be a SemVer version, such as '1.5.15', got 'latest'",
  );
});

test('version keys sort as SemVer does', async () => {
  const number = fc.constantFrom(0, 1, 2, 9, 10, 100, 20270105);
  const part = fc.oneof(number, fc.constantFrom('alpha', 'a', 'a-b', 'RC', 'rc1', 'rc10', '-'));
  const version = fc
    .tuple(number, fc.nat(1), fc.nat(1), fc.array(part, { maxLength: 3 }))
    .map(([major, minor, patch, pre]) => `${major}.${minor}.${patch}${pre.length > 0 ? `-${pre.join('.')}` : ''}`);
  await fc.assert(
    fc.property(version, version, (a, b) => {
      expect(Number(versionKey(a)! > versionKey(b)!) - Number(versionKey(a)! < versionKey(b)!)).toBe(
        semver.compare(a, b),
      );
    }),
    { seed: 13, numRuns: 5000 },
  );
  expect(['1.2.3.4', '2027-01-05', '1234567', ''].map(versionKey)).toEqual([null, null, null, null]);
});

test('a rollout whose installs are ready and get no order is reported as stalled', async () => {
  const head = await startHead({ fleet: { runCap: 1, stalledAfter: '20m' } });
  const [hog, b] = await head.enroll('hog b');
  await head.fleet.backUpNow(hog.id);
  const { id } = await hog.pickUp();
  await head.publish('1.1.0');
  for (let reports = 0; reports < 5; reports++) {
    await head.leap('8m');
    await hog.report(id, 'running');
  }
  expect(await head.alerted()).toEqual(['alert rollout.stalled']);
  await hog.report(id, 'succeeded');
  await b.work();
  await hog.work();
  await head.leap('40m');
  expect(await head.alerted()).toEqual(['alert rollout.stalled', 'recovery rollout.stalled']);
});
