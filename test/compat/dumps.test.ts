import { globSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Connection } from '../../src/database/connection.js';
import { post } from '../fleet/support.js';
import { freshStorage, noServer, tempFolder } from '../support/database.js';
import { startHttp } from '../support/http.js';
import { PAYLOAD, PLACEHOLDERS, startStoredApp } from './stored-app.js';

const DUMPS = join(import.meta.dirname, 'dumps');
const VERSIONS = globSync('*.sql', { cwd: DUMPS }).map((file) => basename(file, '.sql'));
const read = (file) => readFileSync(join(DUMPS, file), 'utf8');

async function restore(version, { schema, database }, members) {
  const connection = await Connection.open(database.url ? { server: database } : database, schema);
  const dump = read(`${version}.sql`).replaceAll(PLACEHOLDERS.schema, schema).replaceAll(PLACEHOLDERS.members, members);
  await connection.dataSource.query(dump).finally(() => connection.close());
}

describe.each(VERSIONS)('what version %s stored', (version) => {
  test.for(['PostgreSQL', 'the embedded database'])('opens whole on %s, and carries on', async (where, { skip }) => {
    skip(where === 'PostgreSQL' && noServer);
    const options =
      where === 'PostgreSQL' ? freshStorage() : { schema: 'lazy_cron', database: { embedded: tempFolder() } };
    const site = await startHttp();
    await restore(version, options, new URL(site.url).host);
    const { now, token, keys, busy } = JSON.parse(read(`${version}.json`));

    const { cron, fleet, scheduler, url, alerted, notices } = await startStoredApp({ handler() {}, options, now });

    const items = async (page) => (await page).items;
    expect(await items(cron.listSchedules('tenant'))).toMatchObject([
      { key: 'acme', every: '2h', payload: PAYLOAD, lastOutcome: 'succeeded' },
      { key: 'globex', cron: '0 9 * * mon', timeZone: 'America/Chicago', nextRunAt: new Date('2027-03-01T15:00Z') },
    ]);
    expect(await items(cron.listDispatches('mail'))).toMatchObject([
      { payload: 'hold', status: 'running' },
      { payload: 'fail', status: 'waiting', attempts: 1, lastError: 'Failed as asked.' },
      { payload: 'queued', status: 'queued' },
      { payload: PAYLOAD, status: 'waiting', key: 'welcome' },
    ]);
    expect(await items(cron.listDispatches('doomed', { status: 'failed' }))).toMatchObject([{ payload: 'fail' }]);
    expect(await items(cron.history({ name: 'hourly' }))).toMatchObject([
      { outcome: 'succeeded', output: 'ran hourly\n' },
    ]);
    expect(await cron.dispatch('mail', 'again', { key: 'welcome' })).toMatchObject({ deduplicated: true });

    const installs = Object.fromEntries((await items(fleet.installs())).map((install) => [install.name, install]));
    expect(installs).toMatchObject({
      updated: { version: '1.1.0', tags: ['eu'], facts: { node: '26.1.0' } },
      failed: { version: '1.0.0' },
      busy: { version: '1.0.0' },
      nightly: { server: 'rack-1', autoUpdate: false },
      suspended: { status: 'suspended', pinnedVersion: '1.0.0' },
    });
    expect(await fleet.releases()).toMatchObject([{ version: '1.1.0', notes: 'Fixes the export.' }]);
    expect((await items(fleet.ladder())).length).toBe(4);
    expect(await fleet.probes(installs.updated.id)).toMatchObject([{ up: true }]);
    expect(await fleet.tokens()).toMatchObject([{ label: 'agency' }]);
    expect(await fleet.unlicensed()).toMatchObject([{ version: '0.9.0' }]);
    expect((await items(fleet.alerts())).map(({ kind }) => kind)).toContain('update.failed');
    expect((await items(fleet.audit())).map(({ action }) => action)).toContain('cap.changed');

    // Keys, tokens and the open order still work, and new rows get new ids.
    const send = (path, key, body) => post(`${url}/fleet/v1/${path}`, key, body);
    for (const key of keys) {
      const reply = await send('membership/check', key, { version: '1.1.0', url: `${site.url}/updated` });
      expect(reply.license.status).toBe('active');
    }
    expect(await send('health-report', busy.key, { orderId: busy.orderId, status: 'running' })).toMatchObject({
      open: true,
    });
    expect(await send('enroll', undefined, { token, name: 'new', url: `${site.url}/new` })).toMatchObject({
      status: 201,
    });

    scheduler.skip('3h');
    const runs = (await scheduler.runDue()).filter(({ name }) => !name.startsWith('fleet:'));
    const labelOf = ({ name, key, payload, outcome }) => `${name} ${key ?? payload ?? '-'} ${outcome}`;
    expect(runs.map(labelOf).sort()).toEqual([
      'hourly - succeeded',
      'local - succeeded',
      'mail fail succeeded',
      'mail hold crashed',
      'mail hold succeeded',
      'mail queued succeeded',
      'mail welcome succeeded',
      'nightly - succeeded',
      'tenant acme succeeded',
    ]);
    await alerted();
    expect(notices.map(({ title }) => title)).toContain('Not yet delivered');
  });
});
