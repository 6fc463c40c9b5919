import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandFor } from '../support/cli.js';
import { freshStorage, tempFolder } from '../support/database.js';
import { startHttp } from '../support/http.js';

test('the fleet commands, as an operator uses them; their nudges and alerts go out before they exit', async () => {
  const site = await startHttp((request, response) =>
    response.writeHead(request.url.startsWith('/b') ? 500 : 200).end(),
  );
  const hook = await startHttp();
  const fleet = {
    runCap: 1,
    allowAddresses: ['127.0.0.1'],
    alerts: { webhook: hook.url },
    probes: { confirmAfter: '0s' },
  };
  const cli = commandFor({ ...freshStorage(), fleet }, { app: 'head.module' });
  const file = join(tempFolder(), 'sites.csv');
  writeFileSync(file, `Name;URL;Version\nblog;${site.url}/b;1.0.0\nshop;${site.url}/s;1.0.0\n`);

  expect((await cli('fleet', 'import', file)).stdout).toMatch(
    /^name,url,id,key\nblog,http.*,lck_\S+\nshop,http.*,lck_\S+$/,
  );
  expect((await cli('fleet', 'enroll', 'cafe', `${site.url}/c`, '--no-backups')).stdout).toMatch(/Key: lck_/);
  expect((await cli('fleet', 'publish', '1.1.0', '--critical')).stdout).toBe('Release 1.1.0 is active, in ring "all".');
  // The first nudge failed, and the command stayed to pass the slot on.
  expect(site.requests.map(({ url }) => url)).toEqual(['/b/fleet/v1/nudge', '/s/fleet/v1/nudge']);

  expect((await cli('fleet', 'ladder')).stdout).toMatch(
    /blog +update to 1.1.0 +failed +unreachable.*answered 500\n.*shop .* offered/,
  );
  expect((await cli('fleet', 'pause', 'v1.1')).stdout).toBe('Release 1.1.0 is paused.');
  expect((await cli('fleet', 'explain', 'SHOP')).stdout).toMatch(
    /Update to 1.1.0: The rollout of 1.1.0 is paused\.[^]*rollout +CLOSED/,
  );
  expect((await cli('fleet', 'resume', '1.1.0', '--json')).json()).toMatchObject({
    state: 'active',
    progress: { updating: 1 },
  });
  const status = await cli('fleet', 'status');
  expect([status.code, status.stdout]).toEqual([
    1,
    expect.stringMatching(/never ticked[^]*3 install\(s\)[^]*1 of 1 slot\(s\) in use/),
  ]);

  await cli('run');
  expect(hook.requests.map(({ body }) => JSON.parse(body).data.title)).toEqual(['blog is down']);
}, 120_000);

test('a fleet command on an app that is no head says so', async () => {
  const { code, output } = await commandFor(freshStorage())('fleet', 'status');
  expect([code, output]).toEqual([2, expect.stringContaining('This app is not a fleet head')]);
});
