import { hash } from 'node:crypto';
import { MembershipCheckController, STALE_HEARTBEAT_MINUTES_FLEET_HEAD } from 'nestjs-lazy-cron/fleet';
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { startHead } from './support.js';

test.each([
  ['auto', 'express'],
  ['cron', 'fastify'],
])('eleven installs drain at cap 2 with no timer, cron or other traffic, in %s mode on %s', async (mode, adapter) => {
  const head = await startHead({ real: true, adapter, options: { mode, resident: false } });
  const installs = await head.enroll(11);
  const work: Promise<unknown>[] = [];
  let mostOpen = 0;
  for (const install of installs) {
    install.answer = async (_request, response) => {
      response.end();
      mostOpen = Math.max(mostOpen, (await head.holders()).length);
      work.push(install.work());
    };
  }

  await head.fleet.publishRelease({ version: '1.5.15', critical: true });

  await expect.poll(() => work.length).toBe(11);
  await Promise.all(work);
  expect(head.nudged.toSorted()).toEqual(installs.map(({ name }) => name).toSorted());
  expect(mostOpen).toBe(2);
  expect(await head.sql('SELECT DISTINCT version FROM $schema.member_installs')).toEqual([{ version: '1.5.15' }]);
  expect(head.app.get(MembershipCheckController)).toBeDefined();
});

test('a report that frees a slot has admitted the next install by the time it is answered', async () => {
  const head = await startHead();
  const [a] = await head.enroll('a b c');
  await head.publish('1.1.0');
  const before = head.scheduler.runs.length;

  await a.work();

  expect(await head.holders()).toEqual(['b', 'c']);
  expect(head.nudged.at(-1)).toBe('c');
  expect(head.scheduler.runs).toHaveLength(before);
});

test('a nudge has the body {} and verifies with the standardwebhooks package', async () => {
  const head = await startHead({ real: true });
  const [a] = await head.enroll('a');
  await head.publish('1.1.0');

  const [{ body, headers, url }] = head.site.requests;
  expect([url, body]).toEqual(['/a/fleet/v1/nudge', '{}']);
  expect(new Webhook(`whsec_${hash('sha256', a.key, 'base64')}`).verify(body, headers)).toEqual({});
});

test.each(['auto', 'cron', 'disabled'])(
  'a head with an 11-minute-old heartbeat answers 503 and alerts once in %s',
  async (mode) => {
    const head = await startHead({ options: { mode } });
    const [a] = await head.enroll('a');
    await head.sql(
      `UPDATE $schema.heartbeat SET beat_at = $now - interval '${STALE_HEARTBEAT_MINUTES_FLEET_HEAD + 1} minutes'`,
    );

    expect((await fetch(`${head.url}/lazy-cron/health`)).status).toBe(503);
    for (let times = 0; times < 3; times++) {
      await a.checkIn();
      head.scheduler.skip('5s');
    }

    expect((await head.alerted()).filter((notice) => notice.startsWith('alert'))).toEqual(['alert head.stale']);
  },
);
