// The same work, given to this package and to its peers.
import { setTimeout as sleep } from 'node:timers/promises';
import { startProxy } from '../../build/support/proxy.js';
import { CONTENDERS, OURS } from '../contenders/index.js';
import { median, percentile, preciseNow, range, Tally, timed } from '../measure.js';

const PEERS = ['BullMQ Redis', 'BullMQ PostgreSQL', 'pg-boss', 'graphile-worker'];
const tuned = (names) => names.map((name) => `${name}, tuned`);
const ZONES = Intl.supportedValuesOf('timeZone')
  .filter((_, index) => index % 20 === 0)
  .slice(0, 20);

/** Wraps a measurement of an open queue into a trial. */
const withQueue = (measure) => async (servers, name) => measure(await CONTENDERS[name](servers), name);

/** `kinds` different expressions, in 20 zones, that all match at `second` of every minute. */
export function cronItems(count, second, kinds = 50) {
  return range(count).map((id) => {
    const kind = id % kinds;
    const [minute, hour, month] = [kind % 50, Math.floor(kind / 50) % 20, Math.floor(kind / 1000)].map((at) => at + 1);
    const cron = `${second} 0-${minute},${minute + 1}-59 0-${hour},${hour + 1}-23 * 1-${month},${month + 1}-12 *`;
    return { id, cron, timeZone: ZONES[Math.floor(id / 50) % 20] };
  });
}

/** The first whole second, or minute, that leaves `lead` milliseconds to get ready. */
function dueInstant({ wholeMinutes }, lead) {
  const step = wholeMinutes ? 60_000 : 1000;
  return Math.ceil((Date.now() + lead) / step) * step;
}

export async function drainCron(queue, count, lead, kinds) {
  const tally = new Tally(count);
  // A whole-minute contender must not meet an earlier minute while it gets ready.
  if (queue.wholeMinutes && 60_000 - (Date.now() % 60_000) < lead) await sleep(lead);
  const dueAt = dueInstant(queue, lead);
  await queue.scheduleMany(cronItems(count, new Date(dueAt).getUTCSeconds(), kinds));
  await queue.work(tally.record);
  if (Date.now() > dueAt) throw new Error('Registering took longer than its lead.');
  return (await tally.finished(dueAt - Date.now() + 50_000)).last - dueAt;
}

export async function drainOneOffs(queue, count, handler) {
  const tally = new Tally(count);
  for (let from = 0; from < count; from += 10_000)
    await queue.enqueueMany(range(Math.min(10_000, count - from)).map((id) => from + id));
  await queue.work(handler ? (id) => handler(id, tally.record) : tally.record);
  return (await tally.finished(queue.cron ? 120_000 : 8000, { orSample: !queue.cron })).perSecond;
}

export async function startLatency(queue, count = 300) {
  let started;
  await queue.work(() => started.resolve(performance.now()));
  await sleep(500);
  const waits = [];
  for (const id of range(count)) {
    started = Promise.withResolvers();
    const sentAt = performance.now();
    await queue.enqueue(id);
    waits.push((await started.promise) - sentAt);
    await sleep(5);
  }
  return median(waits);
}

export async function enqueueRate(queue, callers) {
  let sent = 0;
  const caller = async (until) => {
    while (performance.now() < until) await queue.enqueue(sent++);
  };
  const run = (ms) => timed(() => Promise.all(range(callers).map(() => caller(performance.now() + ms))));
  await run(300);
  const before = sent;
  const took = await run(1500);
  return ((sent - before) / took) * 1000;
}

export const PEER_SCENARIOS = {
  intervals: {
    contenders: [OURS, `${OURS}, tuned`, 'BullMQ Redis', 'BullMQ Redis, tuned'],
    trial: withQueue(async (queue) => {
      const tally = new Tally(10_000);
      await queue.scheduleMany(range(10_000).map((id) => ({ id, every: 3_600_000 })));
      const start = preciseNow();
      await queue.work(tally.record);
      return { '10,000 interval schedules due at once (ms)': (await tally.finished(60_000)).last - start };
    }),
  },
  cron: {
    contenders: [OURS, `${OURS}, tuned`, 'BullMQ Redis', ...tuned(PEERS)],
    trial: withQueue(async (queue, name) => {
      const lead = name.startsWith(OURS) ? 1500 : name.includes('PostgreSQL') ? 14_000 : 7000;
      return { '10,000 cron schedules due at once (ms)': await drainCron(queue, 10_000, lead) };
    }),
  },
  register: {
    contenders: [OURS, ...tuned(PEERS.slice(0, 3))],
    trial: withQueue(async (queue) => {
      const items = cronItems(10_000, 0);
      return { 'Registering 10,000 cron schedules (ms)': await timed(() => queue.scheduleMany(items)) };
    }),
  },
  'one-offs': {
    contenders: [OURS, ...PEERS],
    trial: withQueue(async (queue) => ({ '50,000 one-offs, defaults (/s)': await drainOneOffs(queue, 50_000) })),
  },
  'one-offs-tuned': {
    contenders: [`${OURS}, tuned`, `${OURS}, tuned, no history`, ...tuned(PEERS)],
    trial: withQueue(async (queue) => ({ '50,000 one-offs, tuned (/s)': await drainOneOffs(queue, 50_000) })),
  },
  dispatch: {
    contenders: [OURS, ...PEERS],
    trial: withQueue(async (queue) => ({
      'Dispatches, 1 caller (/s)': await enqueueRate(queue, 1),
      'Dispatches, 10 callers (/s)': await enqueueRate(queue, 10),
    })),
  },
  latency: {
    contenders: [OURS, ...tuned(PEERS)],
    trial: withQueue(async (queue) => ({ 'Dispatch to start, p50 (ms)': await startLatency(queue) })),
  },
  lateness: {
    contenders: [OURS, ...tuned(PEERS)],
    // 20 schedules, two on each of 10 successive seconds; or all on one minute, for a contender that has no seconds.
    trial: withQueue(async (queue) => {
      const tally = new Tally(20);
      if (queue.wholeMinutes && Date.now() % 60_000 > 58_000) await sleep(2000);
      const first = dueInstant(queue, 2000);
      const dueAt = (id) => first + (queue.wholeMinutes ? 0 : Math.floor(id / 2) * 1000);
      await queue.scheduleMany(
        range(20).map((id) => ({ id, cron: `${new Date(dueAt(id)).getUTCSeconds()} * * * * *`, timeZone: 'UTC' })),
      );
      const late = [];
      await queue.work((id) => {
        late.push(preciseNow() - dueAt(id));
        tally.record(id);
      });
      await tally.finished(90_000);
      return { 'Lateness, p50 (ms)': median(late), 'Lateness, p99 (ms)': percentile(late, 0.99) };
    }),
  },
  idle: {
    contenders: [OURS, ...PEERS.slice(1)],
    rounds: 1,
    together: true,
    async trial(servers, name) {
      const proxy = await startProxy(servers.databaseUrl);
      await (await CONTENDERS[name]({ databaseUrl: proxy.url })).work(() => {});
      await sleep(5000);
      const before = proxy.statements;
      await sleep(120_000);
      return { 'Idle statements a minute': (proxy.statements - before) / 2 };
    },
  },
};
