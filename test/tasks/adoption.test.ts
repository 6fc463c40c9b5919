import { Injectable } from '@nestjs/common';
import { Cron, CronExpression, Interval, ScheduleModule, SchedulerRegistry, Timeout } from '@nestjs/schedule';
import { expect, test } from 'vitest';
import { startApp, startManualApp } from '../support/app.js';
import { freshStorage, noServer } from '../support/database.js';

const calls: unknown[][] = [];

@Injectable()
class Legacy {
  @Cron(CronExpression.EVERY_DAY_AT_1AM)
  plain(...args) {
    calls.push(args);
    throw new Error('no retry is added');
  }
  @Cron('0 0 11 * * *', { name: 'tokyo', timeZone: 'Asia/Tokyo' })
  zoned() {}
  @Cron('0 30 8 * * *', { name: 'offset', utcOffset: 330 })
  offset() {}
  @Cron('* * * * * *', { disabled: true })
  off() {}
  @Cron(new Date('2027-03-01T04:00Z'), { name: 'launch' })
  launch() {}
}

@Injectable()
class Poller {
  @Interval('poll', 7_200_000)
  poll() {}
}

@Injectable()
class Warmup {
  @Timeout(5000)
  warm() {}
}

const hoursOf = (runs) => runs.map(({ name, startedAt }) => `${name} ${startedAt.getUTCHours()}`);

test('@Cron methods become tasks with their options, and boot lists them', async () => {
  const { scheduler, logs, app } = await startManualApp({
    options: { adopt: ['cron'] },
    imports: [ScheduleModule.forRoot({ cronJobs: false })],
    providers: [Legacy, Poller],
  });
  expect(logs).toContain('Adopted from @nestjs/schedule: Legacy.plain, tokyo, offset, Legacy.off, launch');
  expect(hoursOf(await scheduler.advance('1d'))).toEqual(['Legacy.plain 1', 'tokyo 2', 'offset 3', 'launch 4']);
  expect(hoursOf(await scheduler.advance('1d'))).toEqual(['Legacy.plain 1', 'tokyo 2', 'offset 3']);
  expect(calls).toEqual([[], []]);
  expect([app.get(SchedulerRegistry).getCronJobs().size, app.get(SchedulerRegistry).getIntervals()]).toEqual([
    0,
    ['poll'],
  ]);
});

test('an @Interval waits one interval first, and tasks overrides apply', async () => {
  const { scheduler } = await startManualApp({
    options: {
      adopt: ['cron', 'interval'],
      tasks: { tokyo: { cron: '0 12 * * *' }, offset: { enabled: false }, 'Legacy.plain': { enabled: false } },
    },
    providers: [Legacy, Poller],
  });
  expect(hoursOf(await scheduler.advance('3h'))).toEqual(['poll 2', 'tokyo 3']);
});

test('initialDelay holds the task back after each boot', async () => {
  const started: number[] = [];
  @Injectable()
  class Delayed {
    @Cron('* * * * * *', { initialDelay: 2500 })
    run() {
      started.push(Date.now());
    }
  }
  const bootedAt = Date.now();
  await startApp({ options: { adopt: ['cron'] }, providers: [Delayed] });
  await expect.poll(() => started.length).toBeGreaterThan(0);
  expect(started[0] - bootedAt).toBeGreaterThanOrEqual(2500);
});

test.skipIf(noServer)('S1: three replicas run an adopted method once', async () => {
  const setup = { options: { ...freshStorage(), adopt: ['cron'] }, providers: [Legacy] };
  const replicas = [await startManualApp(setup), await startManualApp(setup), await startManualApp(setup)];
  for (const { scheduler } of replicas) scheduler.skip('150m');
  const runs = await Promise.all(replicas.map(({ scheduler }) => scheduler.runDue()));
  expect(
    runs
      .flat()
      .map(({ name }) => name)
      .sort(),
  ).toEqual(['Legacy.plain', 'tokyo']);
});

test.each([
  [[ScheduleModule.forRoot()], [Legacy], '@Cron Legacy.plain would be fired by ScheduleModule too'],
  [[], [Poller], '@Interval Poller.poll has nothing to drive it'],
  [
    [ScheduleModule.forRoot({ cronJobs: false, timeouts: false })],
    [Warmup],
    '@Timeout Warmup.warm has nothing to drive it',
  ],
])('a method that both or neither would fire fails boot with the fix (%#)', async (imports, providers, fault) => {
  await expect(startApp({ options: { adopt: ['cron'] }, imports, providers })).rejects.toThrow(
    `${fault}. Import ScheduleModule.forRoot({ cronJobs: false }).`,
  );
});
