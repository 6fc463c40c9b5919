import { Controller, Post } from '@nestjs/common';
import { FleetModule } from 'nestjs-lazy-cron/fleet';
import { describe, expect, test } from 'vitest';
import { apiAt, dashboard } from '../dashboard/support.js';
import { startHead } from '../fleet/support.js';
import { ADAPTERS, heldHandler, startApp, startManualApp } from '../support/app.js';
import { makeStrict, Public } from '../support/strict-app.js';

describe.each(ADAPTERS)('in a strict app on %s', (adapter) => {
  test.each([true, false])('a pipeline imports, publishes and pages, with bodyParser %s', async (bodyParser) => {
    const imports = [dashboard({ controllerDecorators: [Public()] })];
    const { url } = await startHead({ adapter, imports, configure: makeStrict, appOptions: { bodyParser } });
    const api = apiAt(`${url}/api`);
    // Past the default limits of both adapters.
    const rows = Array.from({ length: 60 }, (_, n) => `Site ${n},https://s${n}.example,none,${'x'.repeat(20_000)}`);
    const imported = await api(
      'api/fleet/installs/import',
      Buffer.from(['name,url,nudgeUrl,remark', ...rows].join('\n')),
    );
    expect(imported.json.installs).toHaveLength(60);
    expect((await api('api/fleet/releases/publish', { version: '2.0.0' })).json).toMatchObject({ state: 'active' });
    expect((await api('api/fleet/installs/suspend', { filter: { search: 'site 1' } })).json).toEqual({ installs: 11 });
    expect((await api('api/fleet/installs?status=suspended&limit=2&descending=true')).json).toMatchObject({
      total: 11,
      next: '2',
      items: [{ name: 'Site 19' }, { name: 'Site 18' }],
    });
    expect((await api('installs')).text).toContain('href="installs?after=50"');
    expect((await api('installs?after=50')).text).toContain('51–60 of 60');
    expect((await fetch(`${url}/api/lazy-cron`)).url).toBe(`${url}/api/lazy-cron/tasks`);
  });
});

test("uploads leave the app's own Fastify routes as they were", async () => {
  @Controller('own')
  class Own {
    @Post() take() {}
  }
  const { url } = await startApp({ adapter: 'fastify', imports: [dashboard()], controllers: [Own] });
  expect(
    (await fetch(`${url}/own`, { method: 'POST', body: 'a,b', headers: { 'content-type': 'text/csv' } })).status,
  ).toBe(415);
});

test('bad input is refused by name, and changes nothing', async () => {
  const { url, fleet, enroll } = await startHead({
    imports: [dashboard()],
    tasks: [[{ name: 'digest', every: '1h' }]],
  });
  await enroll('a');
  const cases: [string, any, number, string][] = [
    ['api/task/run', { name: 'digets' }, 404, 'Did you mean "digest"?'],
    ['api/task/enabled', { name: 'digest', enabled: 'no' }, 400, 'enabled must be a boolean'],
    ['api/settings/mode', { mode: 'auto' }, 409, 'pinned'],
    ['api/work/cancel', { id: 999 }, 409, 'nothing to cancel'],
    ['api/runs?limit=many', undefined, 400, 'limit must be a number'],
    ['api/runs?limit=1&limit=2', undefined, 400, 'limit is given twice'],
    ['api/runs?__proto__.x=1', undefined, 400, 'unknown option'],
    ['api/task?name=%00', undefined, 400, 'control characters'],
    ['api/fleet/installs/remove', {}, 400, 'needs either ids or filter'],
    ['api/fleet/installs/remove', { filter: { serch: 'b' } }, 400, 'Did you mean "search"?'],
    ['api/fleet/installs/remove', { filter: { search: ' ' } }, 400, 'search must not be empty'],
    ['api/fleet/installs/import', { file: 'name,url' }, 415, 'text/csv'],
    ['api/fleet/releases/publish', { version: 'latest' }, 400, 'SemVer'],
  ];
  for (const [path, body, status, detail] of cases) {
    expect((await apiAt(url)(path, body)).json, `${path}`).toMatchObject({
      status,
      detail: expect.stringContaining(detail),
    });
  }
  expect((await fleet.installs()).total).toBe(1);
});

test('the OpenAPI document lists what is served, and the fleet only on a head', async () => {
  const head = await startHead({ imports: [dashboard()] });
  const { paths } = (await apiAt(head.url)('api/openapi.json')).json;
  expect(paths['/fleet/releases/publish'].post.requestBody.content['application/json'].schema.required).toEqual([
    'version',
  ]);
  for (const [path, { get }] of Object.entries<any>(paths)) {
    if (!get) continue;
    const needsInput = get.parameters.some(({ required }) => required);
    expect([path, (await apiAt(head.url)(`api${path}`)).status]).toEqual([path, needsInput ? 400 : 200]);
  }

  const api = apiAt((await startApp({ imports: [dashboard(), FleetModule.forRoot({ head: false })] })).url);
  expect((await api('api/openapi.json')).text).not.toContain('/fleet/');
  expect(await api('fleet')).toMatchObject({ status: 404, text: expect.stringContaining('not a fleet head') });
});

test('running a long task answers while it runs, and does not start it twice', async () => {
  const { handler, runs } = heldHandler();
  const api = apiAt((await startApp({ imports: [dashboard()], tasks: [[{ name: 'long' }, handler]] })).url);
  expect((await api('api/task/run', { name: 'long', wait: '10ms' })).json.status).toBe('running');
  await expect.poll(() => runs).toHaveLength(1);
  expect((await api('api/task/run', { name: 'long', wait: '30s' })).json.status).toBe('busy');
});

test('the timeline has what ran and what comes, within windows and not for held tasks', async () => {
  const tasks = [
    [{ name: 'a', cron: '0 */4 * * *' }],
    [{ name: 'b', every: '1h', between: ['08:00', '09:30'] }],
    [{ name: 'c', every: '1h', enabled: false }],
    [{ name: 'd' }],
  ];
  const { url, scheduler, cron } = await startManualApp({ imports: [dashboard()], tasks });
  await scheduler.advance('5h');
  await cron.dispatch('d', {}, { delay: '2h' });
  const { json } = await apiAt(url)('api/timeline');
  const time = (step) => new Date(Date.parse(json.from) + step * json.stepMs).toISOString().slice(11, 16);
  expect(json.tasks[0].ran.map(({ step }) => time(step))).toEqual(['04:00']);
  expect(json.tasks.slice(0, 4).map(({ coming }) => coming.map(time))).toEqual([
    ['08:00', '12:00', '16:00'],
    ['08:00', '09:00'],
    [],
    ['07:00'],
  ]);
});
