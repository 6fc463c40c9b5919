import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { startApp, startManualApp } from '../support/app.js';
import { tempFolder } from '../support/database.js';
import { startHttp } from '../support/http.js';
import { startSmtp } from '../support/smtp.js';

const failOnRequest = async ({ payload, log }) => {
  log(`begin ${payload}`);
  await sleep(5);
  log(`end ${payload}`);
  if (payload === 'fail') throw new Error('as asked');
};

async function runAll(task, payloads, options = {}) {
  const app = await startManualApp({ options, tasks: [[{ name: 'job', retry: false, ...task }, failOnRequest]] });
  for (const payload of payloads) {
    await app.cron.dispatch('job', payload);
    await app.scheduler.runDue();
  }
  return app;
}

test("a task's hooks run, then the global ones, and one that throws changes nothing", async () => {
  const calls: string[] = [];
  const hook = (label) => () => {
    calls.push(label);
    throw new Error('a broken hook');
  };
  const hooksOf = (owner) =>
    Object.fromEntries(['before', 'after', 'onSuccess', 'onFailure'].map((name) => [name, hook(`${owner} ${name}`)]));
  const { outcomes, logs } = await runAll(hooksOf('own'), ['ok', 'fail'], { hooks: hooksOf('global') });
  const around = (verdict) => [
    'own before',
    'global before',
    `own ${verdict}`,
    'own after',
    `global ${verdict}`,
    'global after',
  ];
  expect(calls).toEqual([...around('onSuccess'), ...around('onFailure')]);
  expect(await outcomes('job')).toEqual(['succeeded', 'failed']);
  expect(logs).toContain('Task "job": the before hook failed: a broken hook');
});

test("a check's URL gets /start and then itself or /fail, paired by rid", async () => {
  const monitor = await startHttp();
  await runAll({ ping: `${monitor.url}/abc/?create=1` }, ['ok', 'fail']);
  const urls = monitor.requests.map(({ url }) => new URL(url, monitor.url));
  expect(urls.map(({ pathname }) => pathname)).toEqual(['/abc/start', '/abc', '/abc/start', '/abc/fail']);
  const ids = urls.map(({ searchParams }) => searchParams.get('create') && searchParams.get('rid'));
  expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 2, 2]);
});

test('each event can have its own URL, and a ping that fails is logged without its path', async () => {
  const monitor = await startHttp((_request, response) => response.writeHead(500).end());
  const ping = { after: `${monitor.url}/secret-after`, onFailure: `${monitor.url}/secret-failure` };
  const { outcomes, logs } = await runAll({ ping }, ['ok', 'fail']);
  expect(monitor.requests.map(({ url }) => url).sort()).toEqual(['/secret-after', '/secret-after', '/secret-failure']);
  expect(await outcomes('job')).toEqual(['succeeded', 'failed']);
  expect(logs.join('\n')).toMatch(/a ping failed: .* answered 500/);
  expect(logs.join('\n')).not.toContain('secret');
});

test('output is written and appended to files, one whole run at a time', async () => {
  const folder = join(tempFolder(), 'logs');
  const { cron, scheduler } = await runAll(
    { output: { writeTo: join(folder, 'last'), appendTo: join(folder, 'all') } },
    [],
  );
  await cron.dispatchMany('job', [{ payload: 'a' }, { payload: 'b' }, { payload: 'fail', delay: '1s' }]);
  await scheduler.advance('1s');
  expect(readFileSync(join(folder, 'last'), 'utf8')).toMatch(/^begin fail\nend fail\nError: as asked/);
  expect(readFileSync(join(folder, 'all'), 'utf8')).toMatch(/^begin (.)\nend \1\nbegin (.)\nend \2\nbegin fail/);
});

test("a file gets the output that history's cap leaves out", async () => {
  const writeTo = join(tempFolder(), 'last');
  const { cron } = await startApp({
    tasks: [[{ name: 'job', output: { writeTo } }, (run) => run.log('x'.repeat(50_000))]],
  });
  expect(((await cron.runNow('job')) as any).output).toMatch(/^x{8000}\n… 34001 characters left out …\nx{7999}\n$/);
  expect(readFileSync(writeTo, 'utf8')).toHaveLength(50_001);
});

test('output is mailed on failure, and asking for mail with no server fails boot', async () => {
  const smtp = await startSmtp();
  const output = { mailTo: 'ops@example.com', mailOn: 'failure' };
  await runAll({ output }, ['ok', 'fail'], { alerts: { smtp: { url: smtp.url, from: 'cron@example.com' } } });
  await expect
    .poll(() => smtp.mails)
    .toEqual([{ to: ['ops@example.com'], raw: expect.stringMatching(/Subject: .*failed[^]*end fail/) }]);
  await expect(runAll({ output }, [])).rejects.toThrow("output.mailTo needs LazyCronModule's option alerts: { smtp }");
});
