import { Controller, Get } from '@nestjs/common';
import { HealthCheckService, TerminusModule } from '@nestjs/terminus';
import { LazyCronHealthIndicator } from 'nestjs-lazy-cron';
import { expect, onTestFinished, test } from 'vitest';
import { startApp, startManualApp } from '../support/app.js';
import { freshStorage, noServer, serverUrl } from '../support/database.js';
import { startProxy } from '../support/proxy.js';

async function health(url, path = '/lazy-cron/health') {
  const response = await fetch(url + path);
  return { code: response.status, ...(await response.json()) };
}
const age = (sql, minutes) => sql(`UPDATE $schema.heartbeat SET beat_at = $now - interval '${minutes} minutes'`);

test.each([
  ['auto', 200],
  ['cron', 503],
  ['disabled', 200],
])('an ordinary install in %s mode with an 11-minute-old heartbeat answers %d', async (mode, code) => {
  const { url, sql } = await startApp({ options: { mode, resident: false } });
  await age(sql, 11);
  expect(await health(url)).toMatchObject({ code });
  await age(sql, 9);
  expect(await health(url)).toEqual({ code: 200, status: 'ok' });
});

test('in cron mode only a pass writes the heartbeat: not the timer, a request or reading health', async () => {
  const { url, cron, outcomes } = await startApp({
    options: { mode: 'cron' },
    tasks: [[{ name: 'job', every: '1h' }]],
  });
  await fetch(`${url}/page`);
  await health(url);
  expect(await health(url)).toEqual({
    code: 503,
    status: 'stale',
    reason: expect.stringContaining('has never ticked'),
  });
  expect(await outcomes('job')).toEqual([]);
  await cron.run();
  expect(await health(url)).toMatchObject({ code: 200 });
});

test('the heartbeat is written at most every 30 seconds', async () => {
  const { scheduler, sql } = await startManualApp();
  const beatAfter = async (time) => {
    await scheduler.advance(time);
    return (await sql('SELECT beat_at FROM $schema.heartbeat'))[0].beat_at.getUTCSeconds();
  };
  expect([await beatAfter('0s'), await beatAfter('20s'), await beatAfter('20s')]).toEqual([0, 0, 40]);
});

test('the indicator works with Terminus', async () => {
  @Controller('health')
  class HealthController {
    constructor(
      private readonly checks: HealthCheckService,
      private readonly indicator: LazyCronHealthIndicator,
    ) {}
    @Get()
    check() {
      return this.checks.check([() => this.indicator.isHealthy('cron')]);
    }
  }
  const { url, cron } = await startApp({
    options: { mode: 'cron' },
    imports: [TerminusModule],
    controllers: [HealthController],
  });
  expect(await health(url, '/health')).toMatchObject({
    code: 503,
    error: { cron: { status: 'down', scheduler: 'stale' } },
  });
  await cron.run();
  expect(await health(url, '/health')).toMatchObject({ code: 200, info: { cron: { status: 'up' } } });
});

function hooks() {
  const events: string[] = [];
  const health = {
    onDegraded: ({ name, problem }) => events.push(`${name} ${problem}`),
    onRecovered: ({ name }) => events.push(`${name} recovered`),
  };
  return { events, options: { health } };
}

test('a task that keeps failing is degraded, with one hook call and one recovery, and anonymous callers see no name', async () => {
  const { events, options } = hooks();
  let broken = true;
  const handler = () => (broken ? Promise.reject(new Error('secret cause')) : undefined);
  const { scheduler, url } = await startManualApp({ options, tasks: [[{ name: 'payroll', every: '1h' }, handler]] });
  await scheduler.advance('1h');
  expect(await health(url)).toEqual({ code: 200, status: 'ok' });
  await scheduler.advance('3h');
  await expect.poll(() => events).toEqual(['payroll failing']);
  expect(await health(url)).toEqual({ code: 200, status: 'degraded', reason: '1 task(s) are overdue or failing.' });
  broken = false;
  await scheduler.advance('1h');
  await expect.poll(() => events).toEqual(['payroll failing', 'payroll recovered']);
});

test('a task that is overdue is degraded, and one that is held on purpose is not', async () => {
  const { events, options } = hooks();
  const tasks = [
    [{ name: 'late', every: '1h' }],
    [{ name: 'off', every: '1h', enabled: false }],
    [{ name: 'floor', every: '1d', minHour: 8 }],
  ];
  const { scheduler, app } = await startManualApp({ options, tasks });
  scheduler.skip('16m');
  expect((await app.get(LazyCronHealthIndicator).report()).tasks).toEqual([
    { name: 'late', problem: 'overdue', detail: 'It has been due for 16m.' },
  ]);
  await scheduler.runDue();
  await expect.poll(() => events).toEqual(['late overdue', 'late recovered']);
});

test.skipIf(noServer)('with the database gone, health is 503 and tells no more than that', async () => {
  const proxy = await startProxy(serverUrl);
  onTestFinished(proxy.close);
  const { url } = await startApp({ options: { ...freshStorage(), database: { url: proxy.url } } });
  proxy.close();
  expect(await health(url)).toEqual({
    code: 503,
    status: 'unavailable',
    reason: "The scheduler's database cannot be reached.",
  });
});
