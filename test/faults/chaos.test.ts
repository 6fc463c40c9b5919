import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ROOT } from '../support/process.js';
import { lacks } from '../support/programs.js';
import { auditFleet, auditRuns } from './chaos/audit.js';
import { RUN_CAP, startCluster } from './chaos/cluster.js';
import { applyFaults } from './chaos/faults.js';
import { startMembers } from './chaos/members.js';
import { packageWithout } from './chaos/sabotage.js';
import { startTraffic } from './chaos/traffic.js';

const { CHAOS_LONG, CHAOS_SEED = '1', CHAOS_WITHOUT } = process.env;
/** The least for each of the two tests. The short form applies every fault once. */
const SIZE = CHAOS_LONG ? { faults: 100, dispatches: 50_000, batch: 25 } : { faults: 0, dispatches: 0, batch: 5 };
/** A process that has missed a notice reads again within a minute, and a missed nudge costs about as long. */
const RECOVERY = { timeout: 150_000, interval: 250 };

const UNFINISHED = `SELECT name, status, attempt, next_run_at, lease_until FROM replica.scheduled_tasks WHERE kind = 'once' LIMIT 5`;
const RAN_SINCE = `
  SELECT DISTINCT coalesce(key, name) AS name FROM replica.task_runs WHERE outcome = 'succeeded' AND started_at > $1`;

test.for([
  ['directly', false],
  ['through PgBouncer', true],
] as const)(
  'three replicas and two heads keep their promises under every fault, %s',
  { timeout: CHAOS_LONG ? 1_800_000 : 400_000 },
  async ([route, pooled], { skip }) => {
    skip(lacks('postgres', 'redis-server', ...(pooled ? ['pgbouncer'] : [])));
    const script = join(CHAOS_WITHOUT ? packageWithout(CHAOS_WITHOUT) : ROOT, 'build/fixtures/chaos-app.js');
    const cluster = await startCluster({ script, pooled });
    const members = await startMembers(cluster);
    const traffic = startTraffic(cluster, SIZE.batch);
    const { acknowledged } = traffic;
    await expect.poll(() => acknowledged.deferredAt > 0 && members.seen.updates.length > 0, RECOVERY).toBe(true);

    const isEnough = (count) => count >= SIZE.faults && acknowledged.dispatches.size >= SIZE.dispatches;
    const applied = await applyFaults(cluster, `${CHAOS_SEED} ${route}`, isEnough);

    // From here on nothing helps: no restart, no retry(), no run().
    const calmSince = new Date();
    await Promise.all([traffic.stop(), members.stopPublishing()]);
    const recurring = [
      'each-second',
      'changed',
      `only-${cluster.replicas[0].setup.taskSet}`,
      ...acknowledged.schedules,
    ];
    const outstanding = async () => {
      const ran = (await cluster.sql(RAN_SINCE, [calmSince])).map(({ name }) => name);
      const deferral = `SELECT name FROM replica.scheduled_tasks WHERE name = 'deferred' AND next_run_at IS NOT NULL`;
      const waiting = [...(await cluster.sql(UNFINISHED)), ...(await cluster.sql(deferral))];
      return [...recurring.filter((name) => !ran.includes(name)), ...waiting, ...members.behind()];
    };
    // A broken build may never recover, and the audit says more about why.
    let unrecovered = await outstanding();
    for (const end = Date.now() + RECOVERY.timeout; unrecovered.length > 0 && Date.now() < end;) {
      unrecovered = await sleep(RECOVERY.interval).then(outstanding);
      if (CHAOS_WITHOUT && Date.now() > calmSince.getTime() + 20_000) break;
    }
    const recoverySeconds = (Date.now() - calmSince.getTime()) / 1000;
    await members.idle();
    await Promise.all(cluster.all.map((app) => app.stop('SIGTERM')));

    const runs = await auditRuns(cluster, traffic);
    const fleet = await auditFleet(cluster, members.seen, RUN_CAP);
    const figures = { ...runs.figures, ...fleet.figures, pages: acknowledged.pages, recoverySeconds };
    if (CHAOS_LONG || CHAOS_WITHOUT) console.log(route, { seed: CHAOS_SEED, applied, ...figures });

    const found = Object.entries({ ...runs.faults, ...fleet.faults, unrecovered, problems: cluster.problems })
      .filter(([, cases]) => cases.length > 0)
      .map(([check, cases]) => ({ check, count: cases.length, first: cases[0] }));
    expect(found).toEqual([]);
    // The faults did bite, and the cap was reached.
    expect(figures.cutOff).toBeGreaterThan(0);
    expect(figures.mostOpen).toBe(RUN_CAP);
  },
);
