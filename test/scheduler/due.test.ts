import { daily, monthly } from 'nestjs-lazy-cron';
import { describe, expect, test } from 'vitest';
import { startManualApp, startTimes } from '../support/app.js';
import { freshStorage } from '../support/database.js';

describe('when a task is due', () => {
  test('an interval task is due at once, and then one interval after it finishes', async () => {
    const { scheduler, cron } = await startManualApp();
    cron.register({ name: 'slow', every: '1h' }, () => scheduler.skip('10s'));
    const runs = await scheduler.advance('150m');
    expect(runs.map(({ startedAt }) => startedAt.toISOString().slice(11, 19))).toEqual([
      '00:00:00',
      '01:00:10',
      '02:00:20',
    ]);
  });

  test('a cron task waits for its first match', async () => {
    const { scheduler } = await startManualApp({ tasks: [[{ name: 'nightly', cron: daily('03:15') }]] });
    expect(startTimes(await scheduler.advance('2d'))).toEqual(['2027-03-01T03:15', '2027-03-02T03:15']);
  });

  test('three days of downtime give one run', async () => {
    const tasks = [[{ name: 'hourly', cron: '@hourly' }], [{ name: 'often', every: '5m' }]];
    const { scheduler } = await startManualApp({ tasks });
    await scheduler.runDue();
    scheduler.skip('3d 10m');
    expect((await scheduler.advance('1m')).map(({ name }) => name).sort()).toEqual(['hourly', 'often']);
  });

  test('S16: a run that falls while the app is down starts when it is back', async () => {
    const setup = { options: freshStorage(), tasks: [[{ name: 'nightly', cron: '0 3 * * *' }]] };
    await (await startManualApp({ ...setup, now: '2027-03-01T02:59Z' })).close();
    const { scheduler } = await startManualApp({ ...setup, now: '2027-03-01T03:05Z' });
    expect(await scheduler.advance('12h')).toMatchObject([
      { startedAt: new Date('2027-03-01T03:05Z'), scheduledFor: new Date('2027-03-01T03:00Z'), latenessMs: 300_000 },
    ]);
  });

  test('S25: the last day of the month holds over months', async () => {
    const tasks = [[{ name: 'close', cron: monthly('last', '23:30'), timeZone: 'Europe/Amsterdam' }]];
    const { scheduler } = await startManualApp({ tasks, now: '2023-11-01T00:00Z' });
    expect(startTimes(await scheduler.advance('152d'))).toEqual([
      '2023-11-30T22:30',
      '2023-12-31T22:30',
      '2024-01-31T22:30',
      '2024-02-29T22:30',
      '2024-03-31T21:30',
    ]);
  });

  test('minHour holds a daily task at its floor, with no creep and across daylight saving', async () => {
    const { scheduler, cron } = await startManualApp({
      now: '2027-03-12T08:00Z',
      options: { timeZone: 'America/Chicago' },
    });
    cron.register({ name: 'digest', every: '24h', minHour: 8 }, () => scheduler.skip('20s'));
    expect(startTimes(await scheduler.advance('4d'))).toEqual([
      '2027-03-12T14:00',
      '2027-03-13T14:00',
      '2027-03-14T13:00',
      '2027-03-15T13:00',
    ]);
  });

  test('a run that was missed in the evening waits for the next floor', async () => {
    const { scheduler } = await startManualApp({
      now: '2027-03-01T23:00Z',
      tasks: [[{ name: 'digest', every: '1d', minHour: 8 }]],
    });
    scheduler.skip('2h');
    expect(startTimes(await scheduler.advance('12h'))).toEqual(['2027-03-02T08:00']);
  });

  test('a changed definition takes effect at boot, and keeps a run that is already due', async () => {
    const options = freshStorage();
    const before = await startManualApp({
      options,
      tasks: [
        [{ name: 'moved', cron: '0 9 * * *' }],
        [{ name: 'owed', cron: '0 1 * * *' }],
        [{ name: 'faster', every: '1d' }],
      ],
    });
    await before.scheduler.runDue();
    await before.close();

    const { scheduler } = await startManualApp({
      options,
      now: '2027-03-01T02:00Z',
      tasks: [
        [{ name: 'moved', cron: '0 5 * * *' }],
        [{ name: 'owed', cron: '0 23 * * *' }],
        [{ name: 'faster', every: '7h' }],
      ],
    });
    const runs = await scheduler.advance('10h');
    expect(runs.map(({ name, startedAt }) => `${name} ${startedAt.getUTCHours()}`)).toEqual([
      'owed 2',
      'moved 5',
      'faster 7',
    ]);
  });

  test("an operator's edits survive a deploy until they are reset", async () => {
    const options = freshStorage();
    const before = await startManualApp({
      options,
      tasks: [[{ name: 'a', every: '1h' }], [{ name: 'b', every: '1h' }]],
    });
    await before.scheduler.runDue();
    await before.cron.setInterval('a', '3h');
    await before.cron.setEnabled('b', false);
    await before.close();

    const { scheduler, cron } = await startManualApp({
      options,
      tasks: [[{ name: 'a', every: '2h' }], [{ name: 'b', every: '2h' }]],
    });
    expect(startTimes(await scheduler.advance('6h'))).toEqual(['2027-03-01T03:00', '2027-03-01T06:00']);
    await cron.setInterval('a', null);
    await cron.setEnabled('b', null);
    const runs = await scheduler.advance('2h');
    expect(runs.map(({ name, startedAt }) => `${name} ${startedAt.getUTCHours()}`).sort()).toEqual([
      'a 8',
      'b 6',
      'b 8',
    ]);
  });

  test('jitter delays each run by less than its bound', async () => {
    const { scheduler } = await startManualApp({ tasks: [[{ name: 'spread', cron: '@hourly', jitter: '10m' }]] });
    const minutes = (await scheduler.advance('1d 30m')).map(({ startedAt }) => startedAt.getUTCMinutes());
    expect(minutes).toHaveLength(24);
    expect(Math.max(...minutes)).toBeLessThan(10);
    expect(new Set(minutes).size).toBeGreaterThan(1);
  });
});
