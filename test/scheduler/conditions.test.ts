import { Injectable } from '@nestjs/common';
import { LazyCronHealthIndicator, LazyTask } from 'nestjs-lazy-cron';
import { expect, test } from 'vitest';
import { startManualApp, startTimes } from '../support/app.js';

const withTask = (options) => startManualApp({ tasks: [[{ name: 'job', ...options }]] });
const hoursOf = (runs) => runs.map(({ outcome, startedAt }) => `${startedAt.getUTCHours()} ${outcome}`);

test('S24: unlessBetween crosses midnight, and a skipped run records why', async () => {
  const { scheduler, cron } = await withTask({ cron: '0 1,12 * * *', unlessBetween: ['23:00', '4:00'] });
  expect(hoursOf(await scheduler.advance('1d'))).toEqual(['1 skipped', '12 succeeded']);
  expect((await cron.history({ outcome: 'skipped' })).items).toMatchObject([
    { error: 'The unlessBetween option excludes this time.' },
  ]);
});

test('between includes its start and not its end', async () => {
  const { scheduler } = await withTask({ cron: '0 8,9,16,17 * * *', between: ['09:00', '17:00'] });
  expect(hoursOf(await scheduler.advance('1d'))).toEqual(['8 skipped', '9 succeeded', '16 succeeded', '17 skipped']);
});

test('an interval that falls outside its window waits for it, instead of missing it every day', async () => {
  const { scheduler } = await withTask({ every: '24h', between: ['09:00', '17:00'] });
  expect(hoursOf(await scheduler.advance('2d'))).toEqual(['0 skipped', '9 succeeded', '9 succeeded']);
});

test('a run that was missed inside its window is not lost by being found outside it', async () => {
  const { scheduler } = await withTask({ cron: '0 22 * * *', unlessBetween: ['23:00', '04:00'] });
  scheduler.skip('25h');
  expect(hoursOf(await scheduler.advance('12h'))).toEqual(['1 skipped', '4 succeeded']);
});

test("days are the zone's days", async () => {
  const { scheduler } = await withTask({ cron: '0 7 * * *', days: ['tue', 'Saturday'], timeZone: 'Asia/Tokyo' });
  const runs = (await scheduler.advance('7d')).filter(({ outcome }) => outcome === 'succeeded');
  expect(startTimes(runs)).toEqual(['2027-03-01T22:00', '2027-03-05T22:00']);
});

test('skipAfter drops a late run, unless a recent match is among those missed', async () => {
  const { scheduler } = await withTask({ cron: '@hourly', missed: { skipAfter: '5m' } });
  scheduler.skip('3h 20m');
  expect(await scheduler.runDue()).toMatchObject([
    { outcome: 'skipped', message: expect.stringContaining('2h 20m late') },
  ]);
  scheduler.skip('2h 42m');
  expect(await scheduler.runDue()).toMatchObject([{ outcome: 'succeeded' }]);
});

test('when and skip are asked each time, with the provider', async () => {
  @Injectable()
  class Billing {
    open = false;
    frozen = false;
    @LazyTask({
      cron: '@hourly',
      when: (billing: Billing) => billing.open,
      skip: async (billing: Billing) => billing.frozen,
    })
    charge() {}
  }
  const { scheduler, app } = await startManualApp({ providers: [Billing] });
  await scheduler.advance('1h');
  app.get(Billing).open = true;
  await scheduler.advance('1h');
  app.get(Billing).frozen = true;
  await scheduler.advance('1h');
  expect(scheduler.runs.map(({ message }) => message)).toEqual([
    'when returned false.',
    undefined,
    'skip returned true.',
  ]);
});

test('a task runs only in its environments', async () => {
  const tasks = ['development', 'production'].map((name) => [{ name, every: '1h', environments: [name] }]);
  const { cron } = await startManualApp({ tasks });
  expect(await cron.run()).toMatchObject({ ran: ['development'], remaining: [] });
});

test('maintenance holds tasks, which then run once', async () => {
  const tasks = [[{ name: 'held', cron: '@hourly' }], [{ name: 'vital', cron: '@hourly', evenInMaintenance: true }]];
  const { cron, scheduler } = await startManualApp({ tasks });
  await cron.setMaintenance(true);
  expect((await scheduler.advance('150m')).map(({ name }) => name)).toEqual(['vital', 'vital']);
  await cron.setMaintenance(false);
  expect((await scheduler.runDue()).map(({ name }) => name)).toEqual(['held']);
});

test('a one-off that waits for its window keeps its key, and is neither overdue nor missed', async () => {
  const { scheduler, cron, app } = await withTask({ between: ['09:00', '17:00'], missed: { skipAfter: '1h' } });
  const { id } = await cron.dispatch('job', 'first', { key: 'a' });
  await cron.dispatch('job', 'cancelled', { key: 'b' });
  await scheduler.advance('2h');

  expect(await cron.dispatch('job', 'second', { key: 'a' })).toEqual({ id, deduplicated: true });
  expect(await cron.cancel('job', 'b')).toBe(true);
  expect(await app.get(LazyCronHealthIndicator).report()).toMatchObject({ status: 'ok' });
  expect(await scheduler.advance('1d')).toMatchObject([
    { payload: 'first', outcome: 'succeeded', startedAt: new Date('2027-03-01T09:00Z') },
  ]);
});

test('jitter moves no run into or out of its window', async () => {
  const { scheduler } = await withTask({ cron: '59 23 * * *', days: ['fri'], jitter: '1h' });
  const runs = (await scheduler.advance('21d')).filter(({ outcome }) => outcome === 'succeeded');
  expect(startTimes(runs)).toEqual(['2027-03-05T23:59', '2027-03-12T23:59', '2027-03-19T23:59']);
});
