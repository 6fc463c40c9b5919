// The dashboard's pages and the admin API's lists, over HTTP, on a large and troubled fleet with a long history.
import { LazyCronDashboardModule } from '../../dist/src/dashboard/index.js';
import { startHead, startSites } from '../fleet/head.js';
import { medianTime, range, sql } from '../measure.js';

const TOKEN = 'the-token-of-the-benchmark';
const TASKS = range(50).map((index) => `task${index}`);

/** Half of the runs are one task's. A tenth of the installs have an open alert. */
const SEED = `
  SET search_path = lazy_cron;
  INSERT INTO task_runs (name, outcome, trigger, host, attempt, due_at, started_at, finished_at, output)
  SELECT 'task' || CASE WHEN n % 2 = 0 THEN 0 ELSE n / 2 % 50 END, CASE WHEN n % 97 = 0 THEN 'failed' ELSE 'succeeded' END,
    'timer', 'web-1:412', 1, at, at, at + n % 900 * interval '1 ms', 'Fetched ' || n || ' feeds'
  FROM generate_series(1000000, 1, -1) n, LATERAL (SELECT now() - n * interval '100 ms' AS at) time;

  INSERT INTO scheduled_tasks (name, kind, next_run_at)
  SELECT 'task0', 'once', now() + n * interval '1 second' FROM generate_series(1, 100000) n;

  UPDATE member_installs SET last_backup_at = now() - seq % 2000 * interval '1 minute', last_backup_ms = 500 + seq % 900;
  UPDATE member_contacts SET seen_at = now() - random() * interval '1 hour', facts = '{"php":"8.4"}';

  INSERT INTO fleet_orders (id, install_id, kind, release_id, version, from_version, backup_first, created_at,
    picked_up_at, expires_at, excused, outcome, inferred, closed_at)
  SELECT gen_random_uuid(), i.id, 'update', r.id, r.version, i.version, true, at, at, at, false, 'succeeded', false,
    at + interval '20 seconds'
  FROM member_installs i, fleet_releases r, generate_series(1, 3) n, LATERAL (SELECT now() - n * interval '1 day' AS at) time;

  INSERT INTO fleet_alerts (kind, subject, message, opened_at, cleared_at, unsent)
  SELECT 'install.down', id, name || ' is down', now(), CASE WHEN seq % 10 > 0 THEN now() END, '{}' FROM member_installs;

  INSERT INTO member_probes SELECT id, now() - n * interval '5 minutes', true, 200, 40 + n
  FROM member_installs, generate_series(1, 3) n;

  INSERT INTO fleet_audit (at, actor, action, install_id, detail)
  SELECT now(), 'api', 'install.edited', id, name FROM member_installs`;

const INSTALL_QUERIES = [
  '',
  'after=99950',
  'search=site 777',
  'search=site',
  'sort=lastSeenAt&descending=true',
  'sort=version',
  'alert=true',
  'ring=stable&tag=agency',
];

/** By the label of the figure, which is that of the slowest. */
const pathsFor = (id) => ({
  Tasks: ['tasks', 'api/tasks'],
  'One task': [
    'task?name=task0',
    'task?name=task0&outcome=crashed',
    'api/dispatches?name=task0',
    'api/schedules?name=task0',
  ],
  Runs: ['api/runs', 'api/runs?outcome=failed', 'api/runs?outcome=crashed'],
  Timeline: ['timeline', 'api/timeline'],
  Settings: ['settings', 'api/settings'],
  'Fleet overview': ['fleet', 'api/fleet/overview'],
  Installs: INSTALL_QUERIES.flatMap((query) => [`installs?${query}`, `api/fleet/installs?${query}`]),
  'One install': ['install', 'api/fleet/install/timeline', 'api/fleet/install/probes'].map(
    (path) => `${path}?id=${id}`,
  ),
  Rollout: ['rollout', 'api/fleet/releases', 'api/fleet/orders', 'api/fleet/orders?kind=backup'],
  Backups: ['backups', 'api/fleet/backup-slots'],
  Alerts: ['alerts', 'alerts?open=false', 'api/fleet/alerts', 'api/fleet/alerts?kind=backup.failed'],
  Enrolment: ['enrolment', 'api/fleet/tokens', 'api/fleet/unlicensed'],
  'Audit log': ['audit', 'audit?actor=nobody', 'api/fleet/audit'],
  Metrics: ['metrics'],
});

export const PAGE_SCENARIOS = {
  pages: {
    rounds: 1,
    async trial(servers) {
      const sites = await startSites(100_000, (index) => ({
        version: `1.0.${index % 20}`,
        server: `web${index % 1000}`,
        ring: index % 100 === 0 ? 'canary' : 'stable',
        tags: index % 3 === 0 ? ['agency'] : [],
      }));
      const head = await startHead(servers, sites, {
        imports: [LazyCronDashboardModule.forRoot({ token: TOKEN })],
        rings: [{ name: 'canary' }, { name: 'stable' }],
      });
      for (const name of TASKS) head.cron.register({ name, every: '1m' }, () => {});
      await head.publish();
      await sql(servers, SEED);
      await sql(servers, 'VACUUM ANALYZE');
      await sql(servers, 'CHECKPOINT');

      async function load(path) {
        const response = await fetch(`${head.origin}/lazy-cron/${path}`, {
          headers: { authorization: `Bearer ${TOKEN}` },
        });
        const text = await response.text();
        if (!response.ok || text.includes('lazy_cron_database_up 0'))
          throw new Error(`${path}: ${text.slice(0, 2000)}`);
      }
      const figures = {};
      for (const [label, paths] of Object.entries(pathsFor(sites.installs[50_000].id))) {
        const times = [];
        for (const path of paths) {
          times.push(await medianTime(7, () => load(path)));
          console.error(`${times.at(-1).toFixed(0).padStart(6)} ms  ${path}`);
        }
        figures[`100,000 installs and a million runs: ${label}, slowest view, p50 (ms)`] = Math.max(...times);
      }
      return figures;
    },
  },
};
