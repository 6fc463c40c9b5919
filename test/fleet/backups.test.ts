import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/common/duration.js';
import { longestGap, nextSlot } from '../../src/fleet/backups/slots.policy.js';
import { freshStorage } from '../support/database.js';
import { startHead } from './support.js';

const slotsOf = async ({ fleet }, filter = {}) =>
  (await fleet.installs({ ...filter, sort: 'enrolledAt', limit: 1000 })).items.map(({ nextBackupAt }) =>
    nextBackupAt.getTime(),
  );
const gapsOf = (slots) =>
  slots
    .toSorted((a, b) => a - b)
    .map((slot, i, all) => slot - all[i - 1])
    .slice(1);

test('slots spread evenly over the window, keep one server apart, and stay put as installs come and go', async () => {
  const head = await startHead({ fleet: { backups: { window: '01:00-05:00', timeZone: 'America/Chicago' } } });
  const installs = await head.enroll(96, { backups: true });
  const slots = await slotsOf(head);
  expect(Math.min(...slots)).toBeGreaterThanOrEqual(Date.parse('2027-03-01T07:00Z'));
  expect(Math.max(...slots)).toBeLessThan(Date.parse('2027-03-01T11:00Z'));
  expect(Math.min(...gapsOf(slots))).toBeGreaterThan(MINUTE);
  const { buckets, plan } = await head.fleet.backupSlots();
  expect(plan).toEqual({ every: '1d', window: '01:00-05:00', timeZone: 'America/Chicago' });
  expect(buckets.filter(({ backups }) => backups > 0).map(({ backups }) => Math.abs(backups - 6) <= 1)).toEqual(
    Array(16).fill(true),
  );

  await head.fleet.remove(installs.slice(0, 10).map(({ id }) => id));
  for (const name of 'abcd') await head.enroll(name, { backups: true, server: 'web1' });
  expect((await slotsOf(head)).slice(0, 86)).toEqual(slots.slice(10));
  expect(Math.min(...gapsOf(await slotsOf(head, { server: 'web1' })))).toBeGreaterThan(40 * MINUTE);
});

test('a slot is always later, inside its window, and at most one period away, across clock changes', async () => {
  const plan = fc.record({
    every: fc.constantFrom(HOUR, 3 * HOUR, 8 * HOUR, DAY, 7 * DAY),
    from: fc.nat(23).map((hour) => hour * HOUR),
    length: fc.constantFrom(HOUR, 4 * HOUR, DAY),
    timeZone: fc.constantFrom('UTC', 'America/New_York', 'America/Santiago', 'Australia/Lord_Howe'),
  });
  const start = fc.constantFrom('2026-03-05', '2026-04-02', '2026-09-03', '2026-10-29').map(Date.parse);
  await fc.assert(
    fc.property(plan, fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true }), start, (each, phase, from) => {
      for (let slot = nextSlot(each, phase, from); slot < from + 8 * DAY;) {
        const next = nextSlot(each, phase, slot);
        const { hour, minute } = Temporal.Instant.fromEpochMilliseconds(next).toZonedDateTimeISO(each.timeZone);
        // A time that the spring change skips runs at the end of the gap.
        expect((hour * HOUR + minute * MINUTE - each.from + DAY) % DAY).toBeLessThanOrEqual(each.length);
        expect(next - slot).toBeGreaterThan(each.every >= DAY ? each.every - 2 * HOUR : 0);
        expect(next - slot).toBeLessThanOrEqual(longestGap(each) + HOUR);
        slot = next;
      }
    }),
    { seed: 5, numRuns: 300 },
  );
});

test('the first backup is at the first slot, to the second, and a missed slot is run late, once', async () => {
  const head = await startHead();
  const [, a] = await head.enroll('first a', { backups: { every: '10m' } });
  const slot = (await head.fleet.install(a.id)).nextBackupAt;
  await head.scheduler.advanceTo(new Date(slot - 1000));
  expect(await head.holders()).toEqual([]);
  await head.scheduler.advance('1s');
  expect(await a.work()).toEqual({ id: expect.any(String), kind: 'backup' });

  await head.leap('3h');
  await a.work();
  expect((await a.checkIn()).order).toBeNull();
  expect((await head.fleet.install(a.id)).lastBackupAt).toEqual(head.scheduler.now);
});

test('a failed backup alerts at once, is retried after 15 minutes three times, and is then overdue', async () => {
  const head = await startHead({ fleet: { haltAfter: 1, silentAfter: '7d' } });
  const [a] = await head.enroll('a', { backups: { window: '12:00-13:00' } });
  await head.fleet.backUpNow(a.id);
  await a.work('failed');
  expect(await head.alerted()).toEqual(['alert backup.failed']);
  for (let retry = 0; retry < 3; retry++) {
    await head.leap('14m');
    expect(await head.holders()).toEqual([]);
    await head.pass(1);
    await a.work('failed');
  }
  expect((await head.fleet.install(a.id)).nextBackupAt).toEqual(new Date('2027-03-01T12:00Z'));

  await head.leap('35h');
  expect(await head.alerted(/backup/)).toEqual(['alert backup.failed']);
  await head.leap('1h');
  await head.fleet.backUpNow(a.id);
  await a.work();
  expect(await head.alerted(/backup/)).toEqual([
    'alert backup.failed',
    'alert backup.overdue',
    'recovery backup.failed',
    'recovery backup.overdue',
  ]);
});

test('an update comes with backupFirst only when the last good backup is too old and the install can make one', async () => {
  const head = await startHead({ fleet: { runCap: 3 } });
  const [fresh, stale, unable] = await head.enroll('fresh stale unable', { backups: true });
  await head.fleet.backUpNow(fresh.id);
  await fresh.work();
  await unable.checkIn({ accepts: ['update'] });
  await head.publish('1.1.0');
  const replies = [await fresh.checkIn(), await stale.checkIn(), await unable.checkIn({ accepts: ['update'] })];
  expect(replies.map(({ order }) => order.backupFirst)).toEqual([false, true, false]);
  await expect(head.fleet.backUpNow(unable.id)).rejects.toThrow('"unable" has no handler for backups.');
});

test('the head warns when the cap and the measured durations cannot fit the window', async () => {
  const head = await startHead({ fleet: { backups: { window: '12:00-13:00' } } });
  const [a] = await head.enroll(20, { backups: true });
  await head.fleet.backUpNow(a.id);
  const { id } = await a.pickUp();
  await head.leap('8m');
  await a.report(id, 'succeeded');
  await head.leap('30m');

  expect((await head.fleet.backupSlots()).warning).toMatch(
    /^20 backups of about 8m each need 1h 20m at 2 at a time, and have 1h\./,
  );
  await head.fleet.setRunCap(3);
  await head.leap('30m');
  expect(await head.alerted()).toEqual(['alert backup.capacity', 'recovery backup.capacity']);
});

test('a deploy that changes the window moves the slots', async () => {
  const options = freshStorage();
  const before = await startHead({ options, fleet: { backups: { window: '12:00-13:00' } } });
  await before.enroll('a', { backups: true });
  await before.pass(1);
  await before.close();

  const after = await startHead({ options, now: before.scheduler.now, fleet: { backups: { window: '00:03-01:00' } } });
  await after.pass(2);
  expect(await after.holders()).toEqual(['a']);
});
