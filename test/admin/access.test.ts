import { Injectable, Module, SetMetadata, UnauthorizedException } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { LazyCronDashboardModule } from 'nestjs-lazy-cron/dashboard';
import { describe, expect, test } from 'vitest';
import { OPERATIONS } from '../../src/admin/api/admin.service.js';
import { LoginLimiter } from '../../src/admin/auth/login-limiter.js';
import { PAGES } from '../../src/dashboard/pages/pages.js';
import { apiAt, dashboard, PASSWORD, READ_ONLY, TOKEN } from '../dashboard/support.js';
import { startHead } from '../fleet/support.js';
import { ADAPTERS, startApp, startManualApp } from '../support/app.js';
import { freshStorage, noServer } from '../support/database.js';
import { Public } from '../support/strict-app.js';

const signIn = (url, password, headers?) => apiAt(url, null)('sign-in', { fields: { password } }, headers);
const sessionOf = async (url, password = PASSWORD) => ({
  cookie: (await signIn(url, password)).headers.get('set-cookie')!.split(';')[0],
});
const MAINTENANCE = ['api/settings/maintenance', { on: true }] as const;

test.each([
  [{}, 'needs a password, a token or a guard'],
  [{ password: undefined }, 'needs a password, a token or a guard'],
  [{ password: 12_345_678 }, /password must be text of at least 8 characters$/],
  [{ token: 'short' }, /token must be text of at least 16 characters$/],
  [{ password: PASSWORD, readOnly: { password: PASSWORD } }, 'must differ'],
  [{ guard: class {} }, 'put guard beside useFactory'],
])('boot fails with %j', async (options: any, message) => {
  const imports = [LazyCronDashboardModule.forRootAsync({ useFactory: () => options })];
  await expect(startApp({ imports })).rejects.toThrow(message);
});

describe.each(ADAPTERS)('on %s', (adapter) => {
  test('a stranger reaches nothing, and a viewer changes nothing', async () => {
    const { url, fleet } = await startHead({ adapter, imports: [dashboard()] });
    const [stranger, viewer] = [apiAt(url, `${TOKEN}x`), apiAt(url, READ_ONLY.token)];
    const statuses = (calls) => Promise.all(calls).then((answers) => new Set(answers.map(({ status }) => status)));
    const callAll = (api, operations) =>
      operations.flatMap(([name, { method, path }]) => [
        api(`api/${path}`, method === 'POST' ? {} : undefined),
        api(`form?operation=${name}`, {}),
      ]);
    const others = ['metrics', 'api/openapi.json', ...PAGES.map(({ path }) => path)].map((path) => stranger(path));
    expect(await statuses([...others, ...callAll(stranger, Object.entries(OPERATIONS))])).toEqual(new Set([401]));
    const changes = Object.entries(OPERATIONS).filter(([, { method, csv }]) => method === 'POST' || csv);
    expect(await statuses(callAll(viewer, changes))).toEqual(new Set([403]));

    const { id } = await fleet.enroll({
      name: 'a',
      url: 'https://a.example',
      nudgeUrl: 'https://a.example/hook/s3cret',
    });
    for (const path of ['api/fleet/installs', `api/fleet/install?id=${id}`, `install?id=${id}`, 'api/fleet/audit']) {
      expect(await viewer(path)).toMatchObject({ status: 200, text: expect.not.stringContaining('s3cret') });
    }
    expect((await stranger('health')).json).toHaveProperty('status');
    expect((await stranger('tick')).json.detail).toContain('The tick endpoint is off');
  });

  test('another site can neither change nor read, even where the app allows CORS', async () => {
    const configure = (app) => app.enableCors({ origin: true, credentials: true });
    const { url } = await startApp({ adapter, configure, imports: [dashboard()] });
    const [api, session] = [apiAt(url, null), await sessionOf(url)];
    for (const from of [
      { 'sec-fetch-site': 'cross-site' },
      { 'sec-fetch-site': 'same-site' },
      { origin: 'https://other.example' },
      { origin: 'null' },
    ]) {
      expect((await api(...MAINTENANCE, { ...session, ...from })).status).toBe(403);
      expect((await api('api/tasks', undefined, { ...session, ...from })).status).toBe(403);
      expect((await signIn(url, PASSWORD, from)).status).toBe(403);
    }
    expect((await api(...MAINTENANCE, { ...session, 'content-type': 'text/plain' })).status).toBe(415);
    expect((await apiAt(url)('api/settings')).json.maintenance).toBe(false);
    expect((await api(...MAINTENANCE, { ...session, origin: url })).status).toBe(200);

    const policy = (await api('tasks', undefined, session)).headers.get('content-security-policy');
    expect(policy).toMatch(/^default-src 'none'.*frame-ancestors 'none'/);
    expect(policy).not.toContain('unsafe');
  });
});

test('a session keeps its role, cannot be prolonged, and ends with its lifetime', async () => {
  const { url, scheduler } = await startManualApp({ imports: [dashboard()] });
  const api = apiAt(url, null);
  const status = async (session) => (await api('api/heartbeat', undefined, session)).status;
  const [admin, viewer] = [await sessionOf(url, ` ${PASSWORD}\n`), await sessionOf(url, READ_ONLY.password)];
  expect([await status(admin), await status(viewer)]).toEqual([200, 200]);
  expect((await api(...MAINTENANCE, viewer)).status).toBe(403);
  expect(await status({ cookie: admin.cookie.replace('=1', '=2') })).toBe(401);
  scheduler.skip('12h');
  expect(await status(admin)).toBe(401);
});

test.skipIf(noServer)(
  'a session holds on a replica with its password, and a password alone does not make one',
  async () => {
    const options = freshStorage();
    const first = await startApp({ options, imports: [dashboard()] });
    const sessions = [await sessionOf(first.url), await sessionOf(first.url, READ_ONLY.password)];
    await first.close();
    const statusesOn = ({ url }) =>
      Promise.all(
        sessions.map(async (session) => (await apiAt(url, null)('api/heartbeat', undefined, session)).status),
      );

    expect(await statusesOn(await startApp({ options, imports: [dashboard({ password: 'another one' })] }))).toEqual([
      401, 200,
    ]);
    expect(await statusesOn(await startApp({ imports: [dashboard()] }))).toEqual([401, 401]);
  },
);

test('wrong passwords are limited, however many come at once', async () => {
  const { url, scheduler } = await startManualApp({ imports: [dashboard()] });
  const answers = await Promise.all(Array.from({ length: 9 }, () => signIn(url, 'a wrong one')));
  expect(answers.filter(({ status }) => status === 401)).toHaveLength(5);
  const refused = await signIn(url, PASSWORD);
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '900']);
  scheduler.skip('15m');
  expect((await signIn(url, PASSWORD)).headers.get('set-cookie')).toContain('HttpOnly; SameSite=Lax');
});

test('the limit counts an IPv6 network as one address, and caps all addresses together', () => {
  const limiter = new LoginLimiter();
  for (let host = 1; host <= 5; host++) limiter.failed(`2001:db8::${host}`, 0);
  expect([limiter.waitFor('2001:db8::ff', 0), limiter.waitFor('2001:db8:1::1', 0)]).toEqual([900_000, 0]);
  for (let host = 1; host <= 95; host++) limiter.failed(`192.0.2.${host}`, 0);
  expect(limiter.waitFor('198.51.100.1', 0)).toBe(900_000);
});

test("the app's guard decides, beside a token, and Public() does not open it", async () => {
  @Injectable()
  class Staff {
    roles = { ada: ['ops'], bob: ['ops'], eve: [] };
  }
  @Module({ providers: [Staff], exports: [Staff] })
  class StaffModule {}
  const userOf = (context) => context.switchToHttp().getRequest().headers['x-user'];
  @Injectable()
  class SignedIn {
    constructor(private readonly reflector: Reflector) {}
    canActivate(context) {
      if (this.reflector.get('isPublic', context.getHandler()) || userOf(context)) return true;
      throw new UnauthorizedException();
    }
  }
  @Injectable()
  class HasRole {
    constructor(
      private readonly staff: Staff,
      private readonly reflector: Reflector,
    ) {}
    async canActivate(context) {
      const role = this.reflector.get('role', context.getHandler());
      return !role || (this.staff.roles[userOf(context)] ?? [role]).includes(role);
    }
  }
  const identify = ({ headers: { 'x-user': name = 'nobody' } }: any) =>
    ({ name, role: name === 'bob' ? 'viewer' : 'admin' }) as const;
  const module = LazyCronDashboardModule.forRootAsync({
    imports: [StaffModule],
    guard: [SignedIn, HasRole],
    controllerDecorators: [Public(), SetMetadata('role', 'ops')],
    useFactory: () => ({ token: TOKEN, identify }),
  });
  const { url, fleet } = await startHead({ imports: [module] });
  const setCap = async (headers, token: any = null) =>
    (await apiAt(url, token)('api/fleet/run-cap', { runCap: 4 }, headers)).status;

  expect(await setCap({})).toBe(401);
  expect(await setCap({ 'x-user': 'eve' })).toBe(401);
  expect(await setCap({ 'x-user': 'bob' })).toBe(403);
  expect(await setCap({ 'x-user': 'ada', 'sec-fetch-site': 'cross-site' })).toBe(403);
  expect(await setCap({ 'x-user': 'ada' })).toBe(200);
  expect(await setCap({}, TOKEN)).toBe(200);
  expect((await fleet.audit()).items.map(({ actor }) => actor)).toEqual(['api', 'ada']);
  expect((await apiAt(url, null)('tasks')).text).toContain('No access');
});
