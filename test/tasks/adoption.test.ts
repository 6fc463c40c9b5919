import { Injectable } from '@nestjs/common';
import { Cron, CronExpression, Interval, ScheduleModule, SchedulerRegistry, Timeout } from '@nestjs/schedule';
import { expect, onTestFinished, test } from 'vitest';
import { nextRuns } from '../../src/calendar/schedule.js';
import { setProcessRole } from '../../src/common/process-role.js';
import { adoptedCron, adoptedZone } from '../../src/tasks/adopted-cron.js';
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

test('initialDelay does not hold back a command, which boots anew for each pass', async () => {
  @Injectable()
  class Delayed {
    @Cron('0 0 * * *', { name: 'delayed', initialDelay: 600_000 })
    run() {}
  }
  setProcessRole('cli');
  onTestFinished(() => setProcessRole('app'));
  const { cron } = await startApp({ options: { adopt: ['cron'] }, providers: [Delayed], adapter: null });
  await cron.deferTaskNow('delayed');
  expect((await cron.run()).ran).toEqual(['delayed']);
});

// The times are those that the package's own scheduler gives.
test.each([
  ['@weekdays', 'UTC', '01-06T00:00:00', '01-07T00:00:00'],
  ['@Weekends', 'UTC', '01-09T00:00:00', '01-10T00:00:00'],
  ['@minutely', 'UTC', '01-05T12:01:00', '01-05T12:02:00'],
  ['@secondly', 'UTC', '01-05T12:00:31', '01-05T12:00:32'],
  ['*/90 * * * *', 'UTC', '01-05T13:00:00', '01-05T14:00:00'],
  ['*/120 * * * * *', 'UTC', '01-05T12:01:00', '01-05T12:02:00'],
  ['0 0 1 * 0-6', 'UTC', '02-01T00:00:00', '03-01T00:00:00'],
  ['0 0 0 */1 * mon', 'UTC', '01-11T00:00:00', '01-18T00:00:00'],
  ['0 0 7 * mon', 'UTC', '01-07T00:00:00', '01-11T00:00:00'],
  ['0 9 * * *', 'UTC+3', '01-06T06:00:00', '01-07T06:00:00'],
  ['0 9 * * *', 'utc-03:30', '01-05T12:30:00', '01-06T12:30:00'],
])('an adopted %s in %s keeps its times', (cron, zone, ...times) => {
  const schedule = { cron: adoptedCron(cron), timeZone: adoptedZone(zone, undefined) };
  expect(nextRuns(schedule, { after: new Date('2027-01-05T12:00:30Z'), count: 2 })).toEqual(
    times.map((time) => new Date(`2027-${time}Z`)),
  );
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
