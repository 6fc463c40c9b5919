import { readFile } from 'node:fs/promises';
import { Fleet, FleetModule } from 'nestjs-lazy-cron/fleet';
import { describe, expect, test } from 'vitest';
import { OPERATIONS } from '../../src/admin/api/admin.service.js';
import { needsFleet } from '../../src/admin/api/operation.js';
import { post } from '../fleet/support.js';
import { startApp, startManualApp } from '../support/app.js';
import { lacks } from '../support/programs.js';
import { makeStrict, Public } from '../support/strict-app.js';
import { apiAt, dashboard, openBrowser, READ_ONLY } from './support.js';

const HOSTS = [
  { host: 'Express', prefix: '', routes: {}, setup: { adapter: 'express' } },
  {
    host: 'Fastify under a prefix, in a strict app with no body parser',
    prefix: '/api',
    routes: { controllerDecorators: [Public()] },
    setup: { adapter: 'fastify', configure: makeStrict, appOptions: { bodyParser: false } },
  },
];

const changes = ({ fleet }) =>
  new Set(
    Object.entries(OPERATIONS).flatMap(([name, each]) =>
      each.method === 'POST' && needsFleet(each) === fleet ? name : [],
    ),
  );

const SLOW = { timeout: 180_000 };

describe.skipIf(lacks('chromium')).each(HOSTS)('on $host', ({ prefix, routes, setup }) => {
  test('each action of the scheduler pages', SLOW, async () => {
    const ran: string[] = [];
    let broken = true;
    const { url, cron, outcomes } = await startApp({
      ...setup,
      imports: [dashboard(routes)],
      tasks: [
        [{ name: 'a/b ..?', cron: '0 0 1 1 *' }, () => ran.push('odd')],
        [
          { name: 'slow' },
          (run) =>
            new Promise((_, reject) => {
              run.log('halfway there');
              run.signal.addEventListener('abort', reject);
            }),
        ],
        [{ name: 'sync', retry: false }, ({ key }) => (broken ? Promise.reject(new Error('No route')) : ran.push(key))],
      ],
    });
    const api = apiAt(url + prefix);
    const task = async () => (await api('api/tasks')).json[0];
    const { page, dialog, signIn, go, act, performed } = await openBrowser();
    await signIn(`${url}${prefix}/lazy-cron`);

    await act('Run now: a/b ..?', undefined, /The run (succeeded|has started)/);
    await expect.poll(() => ran).toEqual(['odd']);
    await act('Enabled: a/b ..?', undefined, 'An operator disabled it.');
    await act('Interval: a/b ..?', { Every: '5' }, 'every must be a duration with a unit');
    await page.keyboard.press('Escape');
    await act('Interval: a/b ..?', { Every: '90 minutes' }, 'Every 1h 30m');
    expect(await task()).toMatchObject({ enabled: false, every: '1h 30m' });
    await page.getByRole('link', { name: 'a/b ..?' }).click();
    await page.waitForURL(/task\?/);
    await act('Reset: interval of a/b ..?');
    await act('Reset the switch');
    expect(await task()).toMatchObject({ enabled: true, edited: { enabled: false, interval: false } });

    await go('task?name=slow');
    await act('Run now: slow', undefined, 'halfway there');
    await act('Cancel the run', {}, 'Cancelled');
    await expect.poll(() => outcomes('slow')).toEqual(['cancelled']);

    await cron.dispatch('sync', {}, { key: 'broken' });
    await cron.dispatch('sync', {}, { key: 'later', delay: '1h' });
    await cron.schedule('sync', 'yearly', { cron: '0 0 1 1 *' });
    await expect.poll(() => outcomes('sync')).toEqual(['failed']);
    broken = false;
    await go('task?name=sync');
    await act('Retry: broken', undefined, 'It is due again.');
    await expect.poll(() => ran).toContain('broken');
    await act('Remove: later', {}, 'Cancelled.');
    await act('Remove: yearly', {});
    expect((await api('api/task?name=sync')).json.stored).toMatchObject({ schedules: 0, failed: 0 });
    expect(await dialog.count()).toBe(0);

    await go('settings');
    await page.getByRole('radio', { name: /^Cron/ }).check();
    await act('Save the mode', undefined, /^\* \* \* \* \* cd /);
    await act('Maintenance', undefined, 'Maintenance is on.');
    await act('Queue offload');
    await page.getByLabel('Extra paths').fill(' /hooks/{a,b}/**\n\n/ping\n');
    await act('Save the paths');
    expect((await api('api/settings')).json).toMatchObject({
      mode: 'cron',
      maintenance: true,
      queueOffload: true,
      excludedPaths: ['/hooks/{a,b}/**', '/ping'],
    });

    await act('Sign out', undefined, 'Password');
    expect(performed).toEqual(changes({ fleet: false }));
  });

  test('each action of the fleet pages', SLOW, async () => {
    const rings = [{ name: 'canary', bake: '1d' }, { name: 'stable' }];
    const imports = [dashboard(routes), FleetModule.forRoot({ ...routes, rings })];
    const { url, app } = await startManualApp({
      ...setup,
      imports,
      options: { tasks: { 'fleet:probe': { enabled: false } } },
    });
    const fleet: Fleet = app.get(Fleet);
    const checkIn = (key, from = 'https://acme.example') =>
      post(`${url}${prefix}/fleet/v1/membership/check`, key, { version: '1.0.0', url: from });
    const { page, dialog, signIn, go, act, performed } = await openBrowser();
    const takeSecret = async () => {
      const secret = (await dialog.locator('code').textContent())!;
      await page.keyboard.press('Escape');
      await expect.poll(() => page.content()).not.toContain(secret);
      return secret;
    };
    const download = async (control) => {
      const [file] = await Promise.all([page.waitForEvent('download'), control.click()]);
      return readFile(await file.path(), 'utf8');
    };
    const names = () => page.locator('tbody .name').allTextContents();
    await signIn(`${url}${prefix}/lazy-cron/installs`);

    await act(
      'Enrol',
      { Name: 'Acme', URL: 'https://acme.example', Ring: 'canary', Tags: 'vip\neu' },
      'Copy the key now',
    );
    const key = await takeSecret();
    await page.getByRole('button', { name: 'Import' }).click();
    const choose = (text) =>
      dialog
        .getByLabel('CSV file')
        .setInputFiles({ name: 'sites.csv', mimeType: 'text/csv', buffer: Buffer.from(text) });
    await choose('name,url\nBroken,not a url\n');
    await act('Check', undefined, '1 row to fix');
    await page.keyboard.press('Escape');
    await choose('name;url\r\nBücher;https://b.example\r\nCargo;https://c.example\r\n');
    await dialog.getByRole('button', { name: 'Import' }).click();
    expect(await download(page.getByRole('button', { name: 'Download keys.csv' }))).toMatch(
      /Bücher,https:\/\/b\.example\/?,\S{20}/,
    );
    await page.keyboard.press('Escape');
    expect(await download(page.getByRole('link', { name: 'Export' }))).toContain('Cargo');

    await page.getByRole('link', { name: 'Install ↑' }).click();
    await expect.poll(names).toEqual(['Cargo', 'Bücher', 'Acme']);
    await page.waitForLoadState();
    await page.getByLabel('All 3').check();
    await act('Edit', { Server: 'web-1' }, '3 installs changed.');
    await page.getByLabel('Select Cargo').check();
    await act('Suspend', {}, '1 install suspended.');
    await page.getByLabel('Status').selectOption('suspended');
    await page.getByRole('button', { name: 'Filter' }).click();
    await expect.poll(names).toEqual(['Cargo']);
    await page.waitForLoadState();
    await page.getByLabel('This page').check();
    await act('Unsuspend', {}, '1 install no longer suspended.');

    const [acme] = (await fleet.installs({ search: 'acme' })).items;
    expect(acme).toMatchObject({ ring: 'canary', server: 'web-1', tags: ['vip', 'eu'] });
    await go(`install?id=${acme.id}`);
    await act('Backup plan', { Every: '2d', Window: '01:00-05:00' }, '1 install changed.');
    await act('Edit', { 'Nudge URL': '', 'Pinned version': '9.0.0' }, '9.0.0');
    expect(await fleet.install(acme.id)).toMatchObject({
      nudgeUrl: null,
      backups: { every: '2d' },
      tags: ['vip', 'eu'],
    });
    expect((await checkIn(key)).status).toBe(200);
    await act('Back up now', undefined, 'put in line');
    expect((await checkIn(key)).order).toMatchObject({ kind: 'backup' });
    await act('Free its slot', {});
    await checkIn(key, 'https://moved.example');
    await act('Accept the move');
    expect((await fleet.install(acme.id)).url).toContain('moved.example');

    await go('rollout');
    await act('Publish', { Version: '1.1.0', Notes: 'First' }, 'Rollout of 1.1.0');
    await act('Pause', undefined, /^Paused$/);
    await act('Resume');
    await act('Open now: stable', {});
    expect(await fleet.releases()).toMatchObject([{ state: 'active', ring: 'stable', notes: 'First' }]);
    await go(`install?id=${acme.id}`);
    await act('Skip a version', { Version: '1.1.0' }, 'will skip');
    await act('Retry', {}, 'tried again');
    await act('Revoke', {}, '1 install revoked.');
    expect((await checkIn(key)).status).toBe(401);
    await act('Rotate the key', {}, 'Copy the key now');
    expect((await checkIn(await takeSecret(), 'https://moved.example')).status).toBe(200);
    await act('Remove', {}, '2 installs');
    await go('rollout');
    await act('Recall: 1.1.0', {}, /^Recalled$/);

    await go('fleet');
    await act('Change the cap', { Slots: '7' }, '0 of 7');
    await go('enrolment');
    await act('Make a token', { Label: 'Shop', Uses: '3' }, 'Copy the token now');
    await takeSecret();
    expect(await fleet.tokens()).toMatchObject([{ label: 'Shop', usesLeft: 3 }]);
    await act('Revoke: Shop', {}, 'No token can be used');
    expect(performed).toEqual(changes({ fleet: true }));
    expect(new Set((await fleet.audit()).items.map(({ actor }) => actor))).toEqual(new Set(['dashboard', 'head']));
  });
});

test.skipIf(lacks('chromium'))(
  'a task is edited by keyboard alone, and live updates keep the focus',
  SLOW,
  async () => {
    const { url, cron } = await startManualApp({ imports: [dashboard()], tasks: [[{ name: 'digest', every: '1h' }]] });
    const { page, signIn } = await openBrowser();
    const focused = () => page.evaluate('document.activeElement.ariaLabel');
    await signIn(`${url}/lazy-cron/tasks`);
    for (let presses = 0; presses < 30 && (await focused()) !== 'Interval: digest'; presses++)
      await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.keyboard.press('ControlOrMeta+A');
    await page.keyboard.type('2h\n');
    await page.getByText('Every 2h').waitFor();
    await cron.setEnabled('digest', false);
    await page.getByText('An operator disabled it.').waitFor();
    expect(await focused()).toBe('Interval: digest');
  },
);

test.skipIf(lacks('chromium'))('a viewer sees the stale banner, and no control that works', SLOW, async () => {
  const { url, scheduler } = await startManualApp({
    imports: [dashboard()],
    tasks: [[{ name: 'digest', every: '1h' }]],
  });
  scheduler.skip('1h');
  const { page, signIn, go } = await openBrowser();
  await signIn(`${url}/lazy-cron/timeline`, READ_ONLY.password);
  for (const path of ['tasks', 'task?name=digest', 'settings']) {
    await go(path);
    expect(await page.locator('.banner').first().textContent()).toContain('check the crontab');
    expect(await page.locator('main form[method=post] :is(button, input, textarea):enabled').count()).toBe(0);
  }
  expect(await page.locator('main').textContent()).toContain('pinned to cron by the mode option');
  expect(await page.getByRole('link', { name: 'Installs' }).count()).toBe(0);
});
