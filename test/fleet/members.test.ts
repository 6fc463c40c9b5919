import { hash } from 'node:crypto';
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { generateKey } from '../../src/protocol/keys.js';
import { startClient } from '../member/support.js';
import { tempFolder } from '../support/database.js';
import { startHttp } from '../support/http.js';
import { startHead } from './support.js';

test('a token enrols as many installs as it has uses, until it expires or is revoked', async () => {
  const head = await startHead();
  const enroll = (token, name, extra = {}) =>
    head.send('enroll', undefined, { token, name, url: `${head.site.url}/${name}`, ...extra });
  const { token } = await head.fleet.createToken({
    label: 'agency',
    uses: 2,
    defaults: { tags: ['new'], maintenanceWindow: '01:00-02:00' },
  });
  const first = await enroll(token, 'a', { nudgeUrl: null });
  expect(await head.fleet.install(first.id)).toMatchObject({
    name: 'a',
    nudgeUrl: null,
    tags: ['new'],
    maintenanceWindow: '01:00-02:00',
  });
  expect([first.status, (await enroll(token, 'a')).status]).toEqual([201, 409]);
  const racing = await Promise.all(['b', 'c', 'd'].map((name) => enroll(token, name)));
  expect(racing.map(({ status }) => status).toSorted((x, y) => x - y)).toEqual([201, 401, 401]);
  expect(head.scheduler.runs).toEqual([]);

  const [brief, revoked] = [await head.fleet.createToken({ expiresIn: '1h' }), await head.fleet.createToken()];
  await head.fleet.revokeToken(revoked.id);
  expect(await head.fleet.tokens()).toMatchObject([{ id: brief.id, usesLeft: 1 }]);
  head.scheduler.skip('1h');
  expect([(await enroll(brief.token, 'e')).status, (await enroll(revoked.token, 'e')).status]).toEqual([401, 401]);
  expect((await head.fleet.audit({ installId: first.id })).items).toMatchObject([{ actor: 'token agency' }]);
});

test('a member whose enrolment answer is lost is enrolled once, and gets in after a restart', async () => {
  const head = await startHead();
  const { token } = await head.fleet.createToken();
  const lossy = await startHttp(async (request, response) => {
    await head.send('enroll', undefined, JSON.parse(request.body));
    response.destroy();
  });
  const [enroll, stateFile] = [{ token, name: 'a', nudgeUrl: null }, join(tempFolder(), 'state.json')];
  const options = { url: `${head.site.url}/a`, version: '1.0.0', enroll, stateFile };
  const first = startClient({ options }, { headUrl: lossy.url });
  await expect.poll(() => first.logs[0]).toContain('Contact with the fleet head failed');
  await first.stop();
  expect(await head.fleet.tokens()).toEqual([]);

  const second = startClient({ options }, { headUrl: head.url });

  await expect.poll(() => second.license?.status).toBe('active');
  expect(await head.sql('SELECT name FROM $schema.member_installs')).toEqual([{ name: 'a' }]);
});

test('an enrolment with a key of its own may be repeated, until that key is retired', async () => {
  const head = await startHead();
  const { token } = await head.fleet.createToken({ uses: 5 });
  const enroll = (key, name = 'a') =>
    head.send('enroll', undefined, { token, name, url: `${head.site.url}/${name}`, key });
  const key = generateKey();

  const replies = await Promise.all([enroll(key), enroll(key), enroll(key)]);

  expect(replies).toMatchObject(replies.map(() => ({ status: 201, id: replies[0].id, key })));
  expect(await head.fleet.tokens()).toMatchObject([{ usesLeft: 4 }]);
  expect(await enroll(generateKey())).toMatchObject({ status: 409 });
  expect((await enroll('hunter2', 'b')).detail).toBe(
    'The enrolment: key must be "lck_" and 32 random bytes in base64url',
  );
  await head.fleet.rotateKey(replies[0].id, { overlap: '1h' });
  head.scheduler.skip('1h');
  expect([(await enroll(key)).status, (await enroll(key, 'b')).status]).toEqual([401, 401]);
});

test('a rotated key overlaps with the old one, signs nudges beside it, and is reported if it goes unused', async () => {
  const head = await startHead({ fleet: { silentAfter: '30d' } });
  const [a] = await head.enroll('a');
  await a.checkIn();
  const { key } = await head.fleet.rotateKey(a.id, { overlap: '2d' });
  await head.publish('1.1.0');
  const [{ body, headers }] = head.site.requests;
  for (const each of [a.key, key]) {
    const signature = new Webhook(`whsec_${hash('sha256', each, 'base64')}`).sign(
      headers['webhook-id'],
      head.scheduler.now,
      body,
    );
    expect(headers['webhook-signature'].split(' ')).toContain(signature);
  }
  await a.work();

  await head.leap('23h');
  expect(await head.alerted(/key/)).toEqual([]);
  await head.leap('25h');
  expect((await a.checkIn()).status).toBe(401);
  a.key = key;
  expect((await a.checkIn()).status).toBe(200);
  await head.leap('30m');
  expect(await head.alerted(/key/)).toEqual(['alert key.unused', 'recovery key.unused']);
  const stored = JSON.stringify([
    await head.sql('SELECT * FROM $schema.member_keys'),
    await head.fleet.audit(),
    head.logs,
    head.notices,
  ]);
  expect(stored).not.toContain(key);
});

test('a suspended install is told so and gets no order; a revoked or removed one gets 401', async () => {
  const head = await startHead({ fleet: { runCap: 3 } });
  const [a, b, c] = await head.enroll('a b c');
  await head.publish('1.1.0');
  const { id } = await b.pickUp();
  await head.fleet.suspend(a.id);
  await head.fleet.revoke(b.id);
  await expect(head.fleet.remove([c.id, 'missing'])).rejects.toThrow('There is no install with the id "missing".');
  expect(await head.holders()).toEqual(['c']);
  await head.fleet.remove(c.id);

  expect(await a.checkIn()).toMatchObject({ license: { status: 'suspended' }, order: null });
  expect([(await b.checkIn()).status, (await b.report(id, 'succeeded')).status, (await c.checkIn()).status]).toEqual([
    401, 401, 401,
  ]);
  await head.fleet.unsuspend(a.id);
  await head.fleet.rotateKey(b.id);
  expect([await head.holders(), (await b.checkIn()).status]).toEqual([['a', 'b'], 401]);
});

test('a licence is reported before it expires, has a grace period, and then gets backups and no updates', async () => {
  const head = await startHead({ fleet: { licenseGrace: '2d' } });
  const [a] = await head.enroll('a', { licenseExpiresAt: '2027-03-20' });
  const license = async () => (await a.checkIn()).license;
  expect(await license()).toEqual({ status: 'active', expiresAt: '2027-03-20T23:59:59.999Z' });
  await head.leap('7d');
  expect(await head.alerted(/license/)).toEqual(['alert license.expiring']);
  await head.leap('13d');
  expect((await license()).status).toBe('grace');
  await head.leap('2d');
  await head.publish('1.1.0');
  expect([(await license()).status, await head.holders()]).toEqual(['expired', []]);
  await head.fleet.backUpNow(a.id);
  expect((await a.work()).kind).toBe('backup');

  await head.fleet.edit(a.id, { licenseExpiresAt: new Date('2028-01-01') });
  expect((await a.work()).kind).toBe('update');
});

test("F11: a staging copy with production's key is flagged, gets no order, and leaves production's record alone", async () => {
  const head = await startHead();
  const [a] = await head.enroll('a');
  await a.checkIn({ facts: { where: 'production' } });
  await head.publish('1.1.0');
  const before = await head.fleet.install(a.id);
  head.scheduler.skip('5s');

  const staging = { url: `${head.site.url}/staging`, version: '1.1.0', facts: { where: 'staging' } };
  for (let times = 0; times < 2; times++) expect(await a.checkIn(staging)).toMatchObject({ status: 200, order: null });

  expect(await head.fleet.install(a.id)).toEqual({ ...before, cloneUrl: staging.url, alerts: ['install.clone'] });
  await a.work();
  await head.leap('8d');
  expect(await head.alerted(/clone/)).toEqual(['alert install.clone', 'recovery install.clone']);
});

test('a real move can be accepted, and only an operator changes where nudges go', async () => {
  const head = await startHead();
  const [a] = await head.enroll('a');
  await expect(head.fleet.acceptMove(a.id)).rejects.toThrow('has not checked in from another URL');
  const url = `${head.site.url}/a/moved`;
  await a.checkIn({ url, nudgeUrl: url });
  expect((await head.fleet.install(a.id)).nudgeUrl).toBe(`${a.url}/fleet/v1/nudge`);

  await head.fleet.acceptMove(a.id);

  expect(await head.fleet.install(a.id)).toMatchObject({
    url,
    nudgeUrl: `${url}/fleet/v1/nudge`,
    cloneUrl: null,
    alerts: [],
  });
});

test('F12: spellings of one URL are the same install, and www. is kept for probes', async () => {
  const head = await startHead();
  for (const [url, stored, ...same] of [
    ['HTTPS://Shop.Example:443/', 'https://shop.example', 'https://shop.example'],
    [
      'https://bücher.example/',
      'https://xn--bcher-kva.example',
      'https://xn--bcher-kva.example',
      'https://BÜCHER.example',
    ],
    [' https://www.cafe.example/app/ ', 'https://www.cafe.example/app/', 'http://cafe.example/app'],
  ]) {
    const { id, key } = await head.fleet.enroll({ name: 'first', url, nudgeUrl: null });
    for (const spelling of same) {
      await head.send('membership/check', key, { version: '1.0.0', url: spelling });
      await expect(head.fleet.enroll({ name: 'again', url: spelling, nudgeUrl: null })).rejects.toThrow(
        'is already enrolled, as "first"',
      );
    }
    expect(await head.fleet.install(id)).toMatchObject({ url: stored, version: '1.0.0', cloneUrl: null });
  }
});

test('bad settings get an error that names the cause, and change nothing', async () => {
  const head = await startHead({ fleet: { allowAddresses: [], rings: [{ name: 'canary' }, { name: 'rest' }] } });
  const good = { name: 'a', url: head.site.url, nudgeUrl: null };
  for (const [bad, message] of [
    [{ url: 'shop.example' }, 'url must be a URL that starts with https:// or http://'],
    [{ nudgeUrl: undefined }, '127.0.0.1 is in the loopback range; add it to allowAddresses'],
    [{ ring: 'beta' }, 'ring must be "canary" or "rest", got "beta"'],
    [{ timeZone: 'Mars/Olympus' }, 'timeZone must be a time zone'],
    [{ maintenanceWindow: 'nights' }, "must be a weekday such as 'mon', got 'nights'"],
    [{ backups: { every: '36h' } }, 'backups.every must divide a day evenly'],
    [{ licenseExpiresAt: '01/02/2028' }, "a day such as '2027-12-31'"],
    [{ autoupdate: false }, 'Did you mean "autoUpdate"?'],
  ] as any) {
    await expect(
      head.fleet.enrollMany([
        { ...good, url: `${good.url}/other` },
        { ...good, ...bad },
      ]),
    ).rejects.toThrow(message);
  }
  expect((await head.fleet.installs()).total).toBe(0);
});
