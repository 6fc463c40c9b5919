import { execFile, spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Webhook } from 'standardwebhooks';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { hashKey } from '../../src/protocol/keys.js';
import { tempFolder } from '../support/database.js';
import { startHttp } from '../support/http.js';
import { ROOT } from '../support/process.js';
import { lacks } from '../support/programs.js';
import { freePort } from '../support/server-process.js';
import { startHead } from './support.js';

test('the member in docs/protocol.md is nudged, and completes an update', async () => {
  const [, source] = /```js\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/protocol.md'), 'utf8'))!;
  const file = join(tempFolder(), 'member.mjs');
  writeFileSync(file, source);
  const { checkIn } = await import(file);

  const [head, site, install] = [await startHead(), await startHttp(), vi.fn(async () => {})];
  const { key } = await head.fleet.enroll({ name: 'shop', url: site.url });
  const member = { headUrl: head.url, key, url: site.url, version: '1.5.14', install };
  expect(await checkIn(member)).toBeGreaterThan(3600);

  await head.fleet.publishRelease({ version: '1.5.15', critical: true });
  const nudge = await vi.waitUntil(() => site.requests.find(({ url }) => url === '/fleet/v1/nudge'), 20_000);
  expect(new Webhook(`whsec_${hashKey(key).toString('base64')}`).verify(nudge.body, nudge.headers)).toEqual({});
  await checkIn(member);
  expect(install).toHaveBeenCalledOnce();
  expect(await head.orders()).toMatchObject([{ version: '1.5.15', outcome: 'succeeded', inferred: false }]);
});

const PHP_MEMBER = join(ROOT, 'examples/php/member.php');

/** An install whose `update` program is `script`. */
async function siteWith(script, url = 'https://shop.example', nudgeUrl: any = null) {
  const [head, cwd] = [await startHead(), tempFolder()];
  const { key } = await head.fleet.enroll({ name: 'shop', url, nudgeUrl });
  writeFileSync(join(cwd, 'VERSION'), '1.5.14\n');
  writeFileSync(join(cwd, 'backup'), '#!/bin/sh\necho saved', { mode: 0o755 });
  writeFileSync(join(cwd, 'update'), `#!/bin/sh\n${script}`, { mode: 0o755 });
  const place = { cwd, env: { PATH: process.env.PATH, HEAD_URL: head.url, FLEET_KEY: key, SITE_URL: url } };
  return { head, place, run: (program, file) => promisify(execFile)(program, [file], place) };
}

describe.for([
  { program: 'sh', file: join(ROOT, 'examples/shell/member.sh'), needs: ['curl', 'jq'] },
  { program: 'php', file: PHP_MEMBER, needs: ['php'] },
])('the $program member', ({ program, file, needs }) => {
  test.skipIf(lacks(...needs))('backs up and updates when it polls', async () => {
    const { head, place, run } = await siteWith('echo "$1" > VERSION; echo "got $2"');
    const url = 'https://releases.example/$(id);1.tgz';
    await head.fleet.publishRelease({ version: '1.5.15', critical: true, url, sha256: '0'.repeat(64) });
    expect(await run(program, file)).toEqual({ stdout: '', stderr: '' });
    expect(readFileSync(join(place.cwd, 'VERSION'), 'utf8')).toBe('1.5.15\n');
    expect(await head.orders()).toMatchObject([{ outcome: 'succeeded', inferred: false, log: `saved\ngot ${url}\n` }]);
  });

  test.skipIf(lacks(...needs))('reports a failure with its log, whatever bytes that holds', async () => {
    const { head, run } = await siteWith(String.raw`printf '"disk" is full \377\000' >&2; exit 1`);
    await head.fleet.publishRelease({ version: '1.5.15', critical: true });
    await run(program, file);
    expect(await head.orders()).toMatchObject([{ outcome: 'failed', log: expect.stringContaining('"disk" is full') }]);
  });
});

test.skipIf(lacks('php'))('the php member takes a signed nudge, and no other', async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const { head, place, run } = await siteWith('echo "$1" > VERSION', `http://${address}`, `http://${address}/nudge`);
  const server = spawn('php', ['-S', address, PHP_MEMBER], { ...place, stdio: 'ignore' });
  onTestFinished(() => void server.kill());
  await expect.poll(async () => (await fetch(`http://${address}/nudge`, { method: 'POST' })).status).toBe(401);

  await run('php', PHP_MEMBER);
  await head.fleet.publishRelease({ version: '1.5.15', critical: true });
  await expect.poll(head.orders).toMatchObject([{ nudge: 'accepted' }]);
  await run('php', PHP_MEMBER);
  expect(await head.orders()).toMatchObject([{ outcome: 'succeeded' }]);
});
