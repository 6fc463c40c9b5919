import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { tempFolder } from '../support/database.js';
import { startHttp } from '../support/http.js';
import { ROOT, startProcess } from '../support/process.js';
import { freePort } from '../support/server-process.js';
import { startHead } from './support.js';

/** The example member, and a release of it whose code is `source`. */
async function rollOut(source) {
  const [head, folder, port] = [await startHead(), tempFolder(), await freePort()];
  const releases = await startHttp((_request, response) => response.end(source));
  const url = `http://127.0.0.1:${port}`;
  const { key } = await head.fleet.enroll({ name: 'shop', url });
  await head.fleet.publishRelease({
    version: '1.5.15',
    critical: true,
    url: releases.url,
    sha256: hash('sha256', source),
  });
  const env = { HEAD_URL: head.url, FLEET_KEY: key, SITE_URL: url, PORT: port, SITE_FOLDER: folder };
  const boot = () => startProcess(join(ROOT, 'build/examples/member/main.js'), { env });
  return { head, folder, boot, homePage: async () => (await fetch(url)).text() };
}

test('a member backs up, restarts into the release, and reports from the new process', async () => {
  const { head, folder, boot, homePage } = await rollOut(`export const homePage = () => 'new code';`);
  await boot().exited;
  expect(await head.orders()).toMatchObject([{ outcome: null }]);
  boot();
  await expect.poll(head.orders).toMatchObject([{ outcome: 'succeeded', inferred: false }]);
  expect(await homePage()).toBe('new code');
  const [archive] = readdirSync(join(folder, 'backups'));
  expect(String(gunzipSync(readFileSync(join(folder, 'backups', archive))))).toContain('started at 1.5.14');
});

test('a broken release is rolled back over two restarts', async () => {
  const { head, boot, homePage } = await rollOut(`export const homePage = () => { throw new Error('broken'); };`);
  await boot().exited;
  await boot().exited;
  boot();
  await expect
    .poll(head.orders)
    .toMatchObject([{ outcome: 'rolled_back', log: expect.stringContaining('health check failed') }]);
  expect(await homePage()).toBe('Welcome to shop, running 1.5.14');
});
