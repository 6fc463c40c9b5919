// DATABASE_URL=postgres://... node bench/fleet/run.js [scenario...], after npm run build.
// The head, its members and the load share this one process.
import { setTimeout as sleep } from 'node:timers/promises';
import { quantile, relay, startFleet, timed } from './support.js';

const show = (what, value, unit = 'ms') => console.log(`  ${what.padEnd(58)}${value.toFixed(1).padStart(10)} ${unit}`);

const SCENARIOS = {
  async admission() {
    for (const count of [1000, 100_000]) {
      await using bench = await startFleet(count, { runCap: 1 }, (index) => ({ server: `web${index % 100}` }));
      const { times, publishMs } = await relay(bench, '1.1.0', (done) => done === 900);
      show(`${count} installs: enrolling them`, bench.enrollMs);
      show(`${count} installs: publishing`, publishMs);
      // The first few hundred warm the process up.
      show(`${count} installs: a report to the next nudge, p50`, quantile(times.slice(400), 0.5));
      show(`${count} installs: a report to the next nudge, p99`, quantile(times.slice(400), 0.99));
    }
  },

  async drain() {
    await using bench = await startFleet(1000, { runCap: 20 });
    const { promise: drained, resolve } = Promise.withResolvers();
    let left = bench.installs.length;
    bench.onNudge = async (install, response) => {
      response.end();
      const { order } = await bench.checkIn(install);
      await bench.report(install, order.id, 'running');
      await sleep(200);
      await bench.report(install, order.id, 'succeeded');
      if (--left === 0) resolve();
    };
    const [, ms] = await timed(() => Promise.all([bench.fleet.publishRelease({ version: '1.1.0' }), drained]));
    show('1000 installs, cap 20, 200 ms of work each (ideal 10000)', ms);
  },

  async probes() {
    await using bench = await startFleet(10_000, { runCap: 1, alerts: { hook() {} } });
    bench.onProbe = ({ index }, response) => index % 10 === 0 || response.end();
    let done = false;
    const pass = timed(() => bench.cron.runNow('fleet:probe')).finally(() => (done = true));
    const { times } = await relay(bench, '1.1.0', (count) => done || count === 3000);
    const [{ status }, ms] = await pass;
    show(`Probing 10000 installs, a tenth hanging (${status})`, ms / 1000, 's');
    show('Found down', (await bench.fleet.installs({ alert: 'install.down' })).total, 'installs');
    show('A report to the next nudge meanwhile, p50', quantile(times, 0.5));
    show('A report to the next nudge meanwhile, p99', quantile(times, 0.99));
  },

  async reads() {
    const rings = [{ name: 'canary' }, { name: 'rest' }];
    await using bench = await startFleet(100_000, { rings, alerts: { hook() {} } }, (index) => ({
      version: `1.${index % 20}.0`,
      ring: index % 100 === 0 ? 'canary' : undefined,
      server: `web${index % 1000}`,
      tags: [`customer${index % 500}`],
    }));
    const { fleet, installs } = bench;
    await fleet.publishRelease({ version: '2.0.0' });
    await fleet.promote('2.0.0', 'rest');
    await bench.sql(`
      UPDATE $schema.member_installs SET last_backup_at = now() - random() * interval '1 day', last_backup_ms = 500;
      UPDATE $schema.member_contacts SET seen_at = now() - random() * interval '25 hours';
      INSERT INTO $schema.fleet_orders (id, install_id, kind, backup_first, created_at, expires_at, excused, outcome, inferred, closed_at)
      SELECT gen_random_uuid(), id, 'backup', false, now(), now(), false, 'succeeded', false, now() FROM $schema.member_installs`);
    await bench.sql('VACUUM ANALYZE');
    show('The task fleet:alerts', (await timed(() => bench.cron.runNow('fleet:alerts')))[1]);
    const { id } = installs.at(-1);
    for (const read of [
      () => fleet.overview(),
      () => fleet.installs(),
      () => fleet.installs({ search: 'site 77' }),
      () => fleet.installs({ sort: 'lastSeenAt' }),
      () => fleet.installs({ after: '50000' }),
      () => fleet.installs({ alert: true, ring: 'rest' }),
      () => fleet.rollout(),
      () => fleet.backupSlots(),
      () => fleet.explain(id),
      () => fleet.timeline(id),
      () => fleet.ladder(),
      () => fleet.alerts({ open: true }),
      () => fleet.audit(),
    ]) {
      const times = [];
      for (let run = 0; run < 5; run++) times.push((await timed(read))[1]);
      show(String(read).replace('() => ', ''), quantile(times, 0.5));
    }
  },

  async 'check-ins'() {
    await using bench = await startFleet(100_000);
    const queue = bench.installs.slice(0, 40_000).values();
    const connection = async () => {
      for (const install of queue) await bench.checkIn(install);
    };
    const [, ms] = await timed(() => Promise.all(Array.from({ length: 64 }, connection)));
    show('100000 installs, 64 connections, Express', 40_000 / (ms / 1000), 'a second');
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENARIOS)) {
  if (!SCENARIOS[name]) throw new Error(`The scenarios are ${Object.keys(SCENARIOS).join(', ')}.`);
  console.log(name);
  await SCENARIOS[name]();
}
