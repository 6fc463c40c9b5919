import { expect, test } from 'vitest';
import { startHead } from './support.js';

const names = ({ items }) => items.map(({ name }) => name);

test('the overview shows versions, slots, backups and alerts', async () => {
  const head = await startHead();
  const [a, b] = await head.enroll('a b c d', { backups: true });
  const [e] = await head.enroll('e', { version: undefined });
  await head.fleet.suspend(e.id);
  await head.send('membership/check', undefined, { version: '0.9.0', url: 'http://127.0.0.1:1' });
  await head.fleet.backUpNow([a.id, b.id]);
  await a.work();
  await b.work('failed');
  await head.publish('1.1.0', { critical: true });
  await a.work();

  expect(await head.fleet.overview()).toMatchObject({
    installs: { total: 5, active: 4, suspended: 1, revoked: 0, unlicensed: 1 },
    versions: [
      { version: '1.1.0', installs: 1 },
      { version: '1.0.0', installs: 3 },
      { version: null, installs: 1 },
    ],
    slots: {
      runCap: 2,
      runCapOverridden: false,
      waiting: 1,
      holders: [{ name: 'c' }, { name: 'b', status: 'offered' }],
    },
    backups: { planned: 4, doneInLastDay: 1, never: 3, failing: 1, overdue: 0 },
    alerts: { open: 1, byKind: { 'backup.failed': 1 } },
  });
});

test('installs can be searched, filtered, sorted and paged', async () => {
  const head = await startHead({ fleet: { rings: [{ name: 'canary' }, { name: 'rest' }] } });
  const { fleet } = head;
  await head.enroll('Bakery', { version: '1.10.0', tags: ['eu'], ring: 'canary' });
  const [cafe] = await head.enroll('cafe', { version: '1.9.0', server: 'Web-1' });
  const [apple] = await head.enroll('apple', { version: '1.10.0-rc.1' });
  await fleet.edit(apple.id, { name: "100% _apple's" });
  await cafe.checkIn({ facts: { php: '8.4' } });
  await apple.checkIn({ url: 'http://127.0.0.1:1/copy' });

  expect(names(await fleet.installs())).toEqual(["100% _apple's", 'Bakery', 'cafe']);
  expect(names(await fleet.installs({ sort: 'version', descending: true }))).toEqual([
    'Bakery',
    "100% _apple's",
    'cafe',
  ]);
  expect(names(await fleet.installs({ sort: 'lastSeenAt', descending: true, limit: 1 }))).toEqual(['cafe']);
  for (const [filter, expected] of [
    [{ search: 'BAK' }, ['Bakery']],
    [{ search: '%' }, ["100% _apple's"]],
    [{ search: cafe.id }, ['cafe']],
    [{ tag: 'eu' }, ['Bakery']],
    [{ server: 'WEB-1' }, ['cafe']],
    [{ ring: 'rest', below: '1.10.0-alpha' }, ['cafe']],
    [{ ring: 'canary', version: '1.10.0' }, ['Bakery']],
    [{ alert: true }, ["100% _apple's"]],
    [{ alert: 'install.down' }, []],
  ] as any) {
    expect([filter, names(await fleet.installs(filter))]).toEqual([filter, expected]);
  }
  const first = await fleet.installs({ limit: 2 });
  expect(await fleet.installs({ limit: 2, after: first.next })).toMatchObject({
    total: 3,
    next: undefined,
    items: [{ name: 'cafe', facts: { php: '8.4' }, lastSeenAt: head.scheduler.now, effectiveRing: 'rest' }],
  });
  await fleet.edit(await fleet.installIds({ ring: 'rest' }), { tags: ['bulk'] });
  expect((await fleet.installs({ tag: 'bulk' })).total).toBe(2);
  await expect(fleet.installs({ sort: 'name; --' } as any)).rejects.toThrow(/sort must be 'name' or/);
  await expect(fleet.install('nope')).rejects.toThrow('There is no install with the id "nope".');
});

test('the ladder, the timeline and the audit log say who did what', async () => {
  const head = await startHead();
  const [a, b] = await head.enroll('a b');
  b.answer = (_request, response) => response.writeHead(502).end();
  head.scheduler.skip('1s');
  const release = await head.fleet.as('ops@example.com').publishRelease({ version: '1.1.0', notes: 'Fixes' });
  await head.idle();
  head.scheduler.skip('1s');
  await a.report((await a.pickUp()).id, 'rolled_back', { log: 'migration 12 failed' });

  expect(release).toMatchObject({ version: '1.1.0', notes: 'Fixes', state: 'active', ring: 'all' });
  expect((await head.fleet.ladder({ releaseId: release.id })).items).toMatchObject([
    { name: 'b', nudge: 'failed', status: 'unreachable', log: 'the nudge was answered 502' },
    { name: 'a', nudge: 'accepted', status: 'rolled_back', log: 'migration 12 failed', inferred: false },
  ]);
  expect((await head.fleet.timeline(a.id)).map(({ type }) => type)).toEqual(['alert', 'order', 'audit']);
  const log = await head.fleet.audit({ limit: 1 });
  expect(log.items).toMatchObject([{ actor: 'ops@example.com', action: 'release.published', detail: '1.1.0' }]);
  expect((await head.fleet.audit({ after: log.next })).items.map(({ actor }) => actor)).toEqual(['app', 'app']);
  expect((await head.fleet.alerts({ open: true })).items).toMatchObject([
    { kind: 'update.failed', name: 'a', installId: a.id },
  ]);
});

test('a rollout shows its progress by ring, and when it should finish', async () => {
  const head = await startHead({ fleet: { rings: [{ name: 'canary', bake: '1h' }, { name: 'rest' }] } });
  const [a] = await head.enroll('a', { ring: 'canary' });
  await head.enroll('b c d');
  await head.enroll('e', { autoUpdate: false });
  await head.publish('1.1.0');
  expect((await head.fleet.rollout()).estimatedFinishAt).toBeNull();
  const order = await a.pickUp();
  await head.pass(2);
  await a.report(order.id, 'succeeded');

  expect(await head.fleet.rollout('1.1.0')).toMatchObject({
    finished: false,
    progress: { total: 5, updated: 1, waiting: 3, excluded: 1 },
    rings: [
      { name: 'canary', open: true, updated: 1, bakedAt: new Date('2027-03-01T01:02Z') },
      { name: 'rest', open: false, waiting: 3 },
    ],
    estimatedFinishAt: new Date('2027-03-01T01:06Z'),
  });
});

test('explain() names each closed gate, when it clears, and the place in line', async () => {
  const head = await startHead({ fleet: { runCap: 1 } });
  const [a, , c] = await head.enroll('a b c');
  const [night] = await head.enroll('night', { maintenanceWindow: '03:00-04:00', timeZone: 'Europe/Amsterdam' });
  const [pinned] = await head.enroll('pinned', { pinnedVersion: '1.0.0' });
  await head.publish('1.1.0');
  const why = async ({ id }) => (await head.fleet.explain(id)).update.summary;

  expect(await why(a)).toBe('It has an open update order, which it has not yet picked up.');
  expect(await why(c)).toBe("It is number 2 in line. Others use 1 of the fleet's 1 slot.");
  expect(await why(pinned)).toBe('It is pinned to 1.0.0.');
  const { update, backup, placeInLine } = await head.fleet.explain(night.id);
  expect(update.gates.filter(({ passes }) => !passes)).toMatchObject([
    {
      name: 'window',
      text: expect.stringContaining('03:00-04:00 in Europe/Amsterdam, is closed'),
      clearsAt: new Date('2027-03-01T02:00Z'),
    },
    { name: 'run-cap', clearsAt: null },
  ]);
  expect([backup.summary, placeInLine]).toEqual(['Backups are off for it.', null]);
});

test('when all gates are green and nothing moves, explain() says that the head is not ticking', async () => {
  const head = await startHead();
  const [a] = await head.enroll('a', { maintenanceWindow: '01:00-05:00' });
  await head.publish('1.1.0');
  await head.pass(1);
  head.scheduler.skip('2h');

  const { headNotTicking, update } = await head.fleet.explain(a.id);
  expect(update.gates.every(({ passes }) => passes)).toBe(true);
  expect([headNotTicking, update.summary]).toEqual([
    true,
    expect.stringMatching(/the head is not ticking.*not ticked for 2h/),
  ]);
  expect(await head.holders()).toEqual([]);
});
