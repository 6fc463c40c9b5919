import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startHead } from '../fleet/support.js';
import { freshStorage, noServer, queryServer, serverUrl } from '../support/database.js';
import { startPgBouncer } from '../support/pgbouncer.js';
import { startPostgres } from '../support/postgres.js';
import { lacks } from '../support/programs.js';
import { startProxy } from '../support/proxy.js';
import { startReplica } from '../support/replica.js';

test.skipIf(noServer || lacks('pgbouncer'))(
  'S18: through PgBouncer in transaction mode, replicas migrate, share work and admit under the cap',
  async () => {
    // Fewer server connections than clients, so that each statement may get another session.
    const bouncer = await startPgBouncer(serverUrl, 2);
    onTestFinished(bouncer.remove);
    const options = { ...freshStorage(), database: { url: bouncer.url }, mode: 'cron', resident: false };
    const ran: unknown[] = [];
    const tasks = [
      [{ name: 'job' }, ({ payload }) => ran.push(payload)],
      [{ name: 'hourly', every: '1h' }, () => ran.push('hourly')],
    ];
    const heads = await Promise.all([1, 2].map(() => startHead({ real: true, options, tasks })));
    const [first, second] = heads;

    const numbers = Array.from({ length: 200 }, (_, index) => index);
    await Promise.all(numbers.map((number) => heads[number % 2].cron.dispatch('job', number)));
    await first.cron.schedule('job', 'tenant', { every: '1h', payload: 'tenant' });
    await Promise.all(heads.map(({ cron }) => cron.run()));
    expect(ran.sort()).toEqual([...numbers, 'hourly', 'tenant'].sort());

    await first.enroll(5);
    await second.publish('1.1.0');
    expect(await first.holders()).toHaveLength(2);
    // The app's own queries share these sessions.
    const leftovers = `SELECT current_setting('enable_seqscan') AS seqscan, count(*)::int FROM pg_prepared_statements`;
    expect(await queryServer(leftovers, [], bouncer.url)).toEqual([{ seqscan: 'on', count: 0 }]);
  },
);

test.skipIf(lacks('postgres'))(
  'S20: with the database down or read-only for 20 s, requests are answered, little is logged, and tasks resume',
  { timeout: 120_000 },
  async () => {
    const setReadOnly = (value) => async (server) => {
      await queryServer(`ALTER SYSTEM SET default_transaction_read_only = ${value}`, [], server.url);
      await queryServer('SELECT pg_reload_conf()', [], server.url);
    };
    const outages = [
      [(server) => server.stop(), (server) => server.start()],
      [setReadOnly('on'), setReadOnly('off')],
    ];
    for (const cost of await Promise.all(outages.map(([begin, end]) => sitOut(begin, end)))) {
      expect(cost.connections).toBeLessThan(60);
      expect(cost.statements).toBeLessThan(120);
      expect(cost.logLines).toBeLessThan(3);
    }
  },
);

/** Resolves, once the app has recovered, with what it cost while the outage lasted. */
async function sitOut(begin, end) {
  const server = await startPostgres();
  onTestFinished(server.remove);
  const proxy = await startProxy(server.url);
  onTestFinished(proxy.close);
  const app = await startReplica({ options: { database: { url: proxy.url } }, tasks: [{ name: 'tick', every: '1s' }] });
  await app.waitFor(/^end tick/);

  await begin(server);
  await app.waitFor(/waiting for the database/);
  const [connections, statements] = [proxy.connections, proxy.statements];
  for (let request = 0; request < 200; request++) {
    const [response] = await Promise.all([fetch(`${app.url}/page`), sleep(100)]);
    expect(await response.text()).toBe('ok');
  }
  const cost = {
    connections: proxy.connections - connections,
    statements: proxy.statements - statements,
    logLines: app.matching(/ERROR|WARN/).length,
  };
  const runs = app.matching(/^start tick/).length;

  await end(server);
  await app.waitFor(/The database is available/);
  await expect.poll(() => app.matching(/^start tick/).length).toBeGreaterThan(runs + 1);
  return cost;
}
