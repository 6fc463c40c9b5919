import { inspect } from 'node:util';
import { LazyCronQueueModule } from 'nestjs-lazy-cron/queue';
import { expect, test } from 'vitest';
import { startHead } from '../fleet/support.js';
import { startClient } from '../member/support.js';
import { startApp } from '../support/app.js';
import { freshStorage, tempFolder } from '../support/database.js';
import { freePort } from '../support/server-process.js';

const SECRET = 'hunter2';
const closed = `127.0.0.1:${await freePort()}`;

test.each([
  { database: { url: `postgres://me:${SECRET}@${closed}/app` } },
  { database: { url: `postgres://me:${SECRET}#1@${closed}/app` } },
  { database: { url: `postgres://me:${SECRET}%@${closed}/app` } },
  { database: { url: `mysql://me:${SECRET}@${closed}/app` } },
  { database: `postgres://me:${SECRET}@${closed}/app` },
  { tick: { secret: SECRET } },
  { tick: SECRET },
  { alerts: `https://${closed}/${SECRET}` },
  { alerts: { webhook: { url: `${closed}/${SECRET}` } } },
  { alerts: { smtp: { url: `me:${SECRET}@${closed}`, from: 'a@example.com' } } },
])('the boot error for wrong options has no secret of theirs (%#)', async (options) => {
  const error = await startApp({ options }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Error);
  // As Node prints an error that nothing catches: with its causes and properties.
  expect(inspect(error, { depth: 10 })).not.toContain(SECRET);
});

test('when Redis, mail, a webhook and a ping all fail, the log has no secret of theirs', async () => {
  const { logs, cron } = await startApp({
    options: {
      ...freshStorage(),
      health: { failures: 1 },
      alerts: {
        webhook: { url: `http://me:${SECRET}@${closed}/${SECRET}` },
        smtp: { url: `smtp://me:${SECRET}@${closed}`, from: 'a@example.com', to: 'b@example.com' },
      },
    },
    imports: [LazyCronQueueModule.forRoot({ connection: `redis://:${SECRET}@${closed}`, worker: true })],
    tasks: [[{ name: 'job', every: '1h', ping: `http://${closed}/${SECRET}` }, () => Promise.reject(new Error('No.'))]],
  });

  for (const failure of [/queue cannot be reached/, /:webhook/, /:smtp/, /ping failed/])
    await expect.poll(() => logs.join('\n')).toMatch(failure);
  expect(inspect([logs, await cron.history()], { depth: 10 })).not.toContain(SECRET);
});

test("a member's key and token are in no log, refusal or table", async () => {
  const head = await startHead();
  const { token } = await head.fleet.createToken();
  const options = { headUrl: head.url, url: `${head.site.url}/a`, version: '1.0.0' };
  const enroll = { token, name: 'a', nudgeUrl: null };
  const enrolling = startClient({ options }, { enroll, stateFile: `${tempFolder()}/state.json` });
  await expect.poll(() => enrolling.license?.status).toBe('active');
  const [b] = await head.enroll('b');
  await head.fleet.revoke(b.id);
  const revoked = startClient({ options }, { key: b.key, stateFile: `${tempFolder()}/state.json` });
  await expect.poll(() => revoked.logs.join()).toContain('401');

  const refusals = [
    await b.checkIn(),
    await head.send('enroll', undefined, { token: token.repeat(9), key: `${b.key}!` }),
  ];
  const tables = await head.sql(`
    SELECT query_to_xml(format('TABLE $schema.%I', tablename), true, false, '')::text AS rows
    FROM pg_tables WHERE schemaname = trim('"' FROM '$schema')`);

  const everything = JSON.stringify([head.logs, enrolling.logs, revoked.logs, refusals, tables]);
  expect(everything).toContain('install.enrolled');
  expect(everything).not.toMatch(/lc[kt]_[\w-]{8}/);
});
