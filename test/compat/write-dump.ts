// `npm run dump` fills this version's schema with every kind of row, and writes it to `dumps/`.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { version } from '../../package.json' with { type: 'json' };
import { Outbox } from '../../src/notify/outbox.service.js';
import { heldHandler } from '../support/app.js';
import { freshStorage, serverUrl } from '../support/database.js';
import { findProgram } from '../support/programs.js';
import { PAYLOAD, PLACEHOLDERS, startStoredApp } from './stored-app.js';

async function fillFleet({ fleet, enroll, publish, send, pass, site }) {
  const [updated, failed, busy] = await enroll('updated failed busy', { tags: ['eu'], licenseExpiresAt: '2030-01-01' });
  const [nightly] = await enroll('nightly', { backups: true, autoUpdate: false, server: 'rack-1' });
  const [suspended] = await enroll('suspended', { maintenanceWindow: 'sat,sun 22:00-06:00', pinnedVersion: '1.0.0' });
  await fleet.suspend(suspended.id);
  await fleet.backUpNow(nightly.id);
  await nightly.work();
  await pass(1);
  await publish('1.1.0', { notes: 'Fixes the export.' });
  await updated.work();
  await failed.work('failed');
  await updated.checkIn({ facts: { node: '26.1.0' } });
  await fleet.setRunCap(5);
  await send('membership/check', undefined, { version: '0.9.0', url: `${site.url}/stranger` });
  const { token } = await fleet.createToken({ label: 'agency', uses: 3 });
  const { key: rotatedKey } = await fleet.rotateKey(updated.id);
  return { token, keys: [updated.key, rotatedKey], busy: { key: busy.key, orderId: (await busy.pickUp()).id } };
}

async function fillScheduler({ app, cron, scheduler, sql }, held) {
  await cron.setEnabled('switched-off', false);
  await cron.setInterval('edited', '6h');
  await cron.schedule('tenant', 'acme', { every: '2h', payload: PAYLOAD });
  await cron.schedule('tenant', 'globex', { cron: '0 9 * * mon', timeZone: 'America/Chicago' });
  await cron.dispatch('doomed', 'fail');
  await cron.dispatch('mail', 'fail');
  await cron.dispatch('mail', PAYLOAD, { key: 'welcome', delay: '1h' });
  await scheduler.runDue();
  await app.get(Outbox).send({ kind: 'task.output', level: 'info', title: 'Not yet delivered' });
  await app.get(Outbox).flush();

  const { id } = await cron.dispatch('mail', 'queued');
  await sql(
    `UPDATE $schema.scheduled_tasks SET status = 'queued', queued_at = $now, queued_due_at = $now,
       next_run_at = $now + interval '10 minutes', queue_job = 'lazy-cron-queue/' || id WHERE id = $1`,
    [id],
  );
  await sql(
    `INSERT INTO $schema.queue_workers VALUES (gen_random_uuid(), 'worker', 'lazy-cron-queue', '{mail}', $now)`,
  );
  await cron.dispatch('mail', 'hold');
  void scheduler.runDue().catch(() => {});
  await expect.poll(() => held.runs.length).toBe(1);
}

test(`writes the dump of ${version}`, async () => {
  const storage = freshStorage();
  const held = heldHandler();
  const handler = (run) => {
    run.log(`ran ${run.name}`);
    if (run.payload === 'fail') throw 'Failed as asked.';
    return run.payload === 'hold' ? held.handler(run) : undefined;
  };
  const hook = () => Promise.reject(new Error('The chat server is down.'));
  const head = await startStoredApp({ handler, options: storage, probes: true, fleet: { alerts: { hook } } });
  const secrets = await fillFleet(head);
  await fillScheduler(head, held);

  const flags = ['--schema', storage.schema, '--column-inserts', '--no-owner', '--no-privileges', serverUrl];
  const dump = execFileSync(findProgram('pg_dump')!, flags, { encoding: 'utf8' })
    .replaceAll(/^(--|SET |\\|SELECT pg_catalog.set_config).*\n/gm, '')
    .replaceAll(/\n{3,}/g, '\n\n')
    .replaceAll(storage.schema, PLACEHOLDERS.schema)
    .replaceAll(new URL(head.site.url).host, PLACEHOLDERS.members)
    .replaceAll(`${hostname()}:`, `${PLACEHOLDERS.host}:`);
  const tables = [...dump.matchAll(/^CREATE TABLE (\S+)/gm)].map(([, table]) => table);
  expect(tables.filter((table) => !dump.includes(`INSERT INTO ${table} `))).toEqual([]);

  const path = join(import.meta.dirname, 'dumps', version);
  writeFileSync(`${path}.sql`, dump.trimStart());
  writeFileSync(`${path}.json`, `${JSON.stringify({ now: head.scheduler.now, ...secrets }, undefined, 2)}\n`);
});
