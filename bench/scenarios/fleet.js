// The fleet head. It shares its process with the stand-ins for its installs, except under the load of check-ins.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { OURS } from '../contenders/index.js';
import { CHECK_IN, startHead, startSites } from '../fleet/head.js';
import { startBareHead, startConventionalHead } from '../fleet/yardsticks.js';
import { median, percentile, Tally, timed } from '../measure.js';

/** Has each install finish as soon as it is nudged. Resolves with the times from a report to the next nudge. */
async function relay(head, sites, isDone) {
  let nudged = Promise.withResolvers();
  sites.onNudge = (install, response) => {
    nudged.resolve([install, performance.now()]);
    response.end();
  };
  await head.publish();
  const times = [];
  let [install] = await nudged.promise;
  while (!isDone(times.length)) {
    const { order } = await head.checkIn(install);
    nudged = Promise.withResolvers();
    const sentAt = performance.now();
    const [, [next, nudgedAt]] = await Promise.all([head.report(install, order.id, 'succeeded'), nudged.promise]);
    times.push(nudgedAt - sentAt);
    install = next;
  }
  return times;
}

async function reportToNudge(start, servers, count) {
  const sites = await startSites(count, (index) => ({ server: `web${index % 100}` }));
  const times = await relay(await start(servers, sites, { runCap: 1 }), sites, (done) => done === 900);
  // The first few hundred warm the process up.
  return { [`A report to the next nudge, ${count.toLocaleString('en')} installs, p50 (ms)`]: median(times.slice(400)) };
}

const checkIns = (adapter) => ({
  contenders: [OURS, 'ValidationPipe and TypeORM'],
  async trial(servers, name) {
    const sites = await startSites(100_000);
    const { origin } = await (name === OURS ? startHead : startConventionalHead)(servers, sites, { adapter });
    const load = fork(join(import.meta.dirname, '../fleet/load.js'), { execArgv: [] });
    load.on('exit', (code) => code && process.exit(code));
    load.send({ origin, path: CHECK_IN, installs: sites.installs, connections: 64, warmUp: 2000, duration: 5000 });
    const [rate] = await once(load, 'message');
    return { [`Check-ins, 100,000 installs, 64 connections, ${adapter} (/s)`]: rate };
  },
});

export const FLEET_SCENARIOS = {
  'check-ins': checkIns('Express'),
  'check-ins-fastify': checkIns('Fastify'),
  nudge: {
    contenders: [OURS, 'a bare program'],
    trial: (servers, name) => reportToNudge(name === OURS ? startHead : startBareHead, servers, 10_000),
  },
  'nudge-small': { trial: (servers) => reportToNudge(startHead, servers, 1000) },
  'nudge-large': { trial: (servers) => reportToNudge(startHead, servers, 100_000) },
  drain: {
    async trial(servers) {
      const sites = await startSites(1000);
      const head = await startHead(servers, sites, { runCap: 20 });
      const tally = new Tally(1000);
      sites.onNudge = async (install, response) => {
        response.end();
        const { order } = await head.checkIn(install);
        await head.report(install, order.id, 'running');
        await sleep(200);
        await head.report(install, order.id, 'succeeded');
        // Now and then an install's backup slot falls within the drain.
        if (order.kind === 'update') tally.record(install.id);
      };
      const start = Date.now();
      await head.publish();
      return {
        '1,000 installs, cap 20, 200 ms of work each, ideal 10,000 (ms)': (await tally.finished(60_000)).last - start,
      };
    },
  },
  probes: {
    rounds: 1,
    async trial(servers) {
      const sites = await startSites(10_000);
      const head = await startHead(servers, sites, { runCap: 1 });
      sites.onProbe = ({ index }, response) => index % 10 === 0 || response.end();
      const pass = timed(() => head.cron.runNow('fleet:probe'));
      const times = await relay(head, sites, (count) => count === 3000);
      const took = await pass;
      const { total } = await head.fleet.installs({ alert: 'install.down' });
      if (total !== 1000) throw new Error(`${total} installs were found down, and 1,000 hang.`);
      return {
        'Enrolling 10,000 installs (ms)': head.enrollMs,
        'Probing 10,000 installs, a tenth hanging (s)': took / 1000,
        'A report to the next nudge while probing, p50 (ms)': median(times),
        'A report to the next nudge while probing, p99 (ms)': percentile(times, 0.99),
      };
    },
  },
};
