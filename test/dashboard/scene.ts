import { startHead } from '../fleet/support.js';
import { dashboard } from './support.js';

export const MARKUP = '<img src=x onerror=alert(1)>"&';

const SITES = 'alder birch cedar dogwood elm fir ginkgo hazel juniper larch maple oak pine rowan'.split(' ');

const fail = (message) => () => {
  throw new Error(message);
};

const TASKS = [
  [{ name: 'errors:digest', every: '24h', minHour: 8, source: 'monitoring' }],
  [{ name: 'feeds:refresh', every: '15m', source: 'content', description: 'Fetches the feeds that sites follow.' }],
  [{ name: 'invoices:close', cron: '30 23 L * *', source: 'billing' }],
  [{ name: 'search:reindex', cron: '0 */2 * * *', source: 'content' }, fail(`The index is locked: ${MARKUP}`)],
  [{ name: 'sitemap:build', every: '6h', enabled: false, source: 'content' }],
  [
    { name: 'tenant:sync', source: 'tenants', retry: false },
    ({ payload }) => payload?.broken && fail('No such tenant')(),
  ],
];

const HISTORY = `
  INSERT INTO $schema.task_runs (name, outcome, trigger, host, attempt, due_at, started_at, finished_at, error, output)
  SELECT $1, CASE WHEN n % $3 = 0 THEN 'failed' ELSE 'succeeded' END, 'timer', 'web-1:412', 1,
    at - (n * 37 % 90) * interval '1 ms', at, at + (400 + n * 7919 % 900) * interval '1 ms',
    CASE WHEN n % $3 = 0 THEN E'Error: connect ETIMEDOUT\\n    at fetchFeed (feeds.js:12:9)' END, 'Fetched ' || n || ' feeds'
  FROM generate_series(12, 1, -1) n, LATERAL (SELECT $now - n * $2::interval AS at) time`;

/** A head in the middle of a day's work, with something for every page to show. */
export async function startBusyHead() {
  const head = await startHead({
    imports: [dashboard()],
    tasks: TASKS,
    now: '2027-03-01T10:20:00Z',
    fleet: { runCap: 3, rings: [{ name: 'canary', bake: '1m' }, { name: 'stable' }] },
  });
  const { cron, fleet, scheduler, enroll, sql } = head;
  await sql(HISTORY, ['feeds:refresh', '1 hour', 5]);
  await sql(HISTORY, ['search:reindex', '2 hours', 1]);
  await sql(HISTORY, ['errors:digest', '1 day', 99]);
  await cron.schedule('tenant:sync', 'acme', { every: '1h', payload: { tenant: 'acme' } });
  await cron.dispatch('tenant:sync', { broken: MARKUP }, { key: 'globex' });
  await cron.dispatch('tenant:sync', { tenant: 'initech' }, { delay: '3h' });
  await cron.runNow('search:reindex');
  await scheduler.runDue();

  const members = [
    ...(await enroll(SITES.slice(0, 2).join(' '), { version: '1.4.2', ring: 'canary' })),
    ...(await enroll(SITES.slice(2).join(' '), { version: '1.4.2', tags: ['agency'], backups: true })),
  ];
  await fleet.enroll({ name: MARKUP, url: 'https://markup.example', nudgeUrl: null, version: '1.3.0' });
  await fleet.createToken({ label: 'New customers', uses: 20 });
  await members[0].checkIn({ facts: { php: '8.4', note: MARKUP } });
  await fleet.backUpNow(members[2].id);
  await members[2].work();
  await head.publish('1.5.0', { notes: 'Faster search.\nFixes the feed importer.' });
  const orders = new Map();
  for (let turn = 0; turn < 10; turn++) {
    for (const name of await head.holders()) {
      if (!orders.has(name)) orders.set(name, await members[SITES.indexOf(name)].pickUp());
    }
    scheduler.skip('25s');
    const [name] = await head.holders();
    if (!name) await head.pass(2);
    else await members[SITES.indexOf(name)].report(orders.get(name).id, name === 'elm' ? 'rolled_back' : 'succeeded');
  }
  await sql(
    `INSERT INTO $schema.member_probes SELECT $1, $now - n * interval '5 minutes', n <> 9, 200, 40 + n * 31 % 70, NULL
     FROM generate_series(1, 60) n`,
    [members[0].id],
  );
  return { ...head, members };
}
