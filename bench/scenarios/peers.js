// The same work, given to this package and to its peers.
import { setTimeout as sleep } from 'node:timers/promises';
import { startProxy } from '../../build/support/proxy.js';
import { CONTENDERS, OURS } from '../contenders/index.js';
import { median, percentile, preciseNow, range, sql, Tally, timed } from '../measure.js';

const PEERS = ['BullMQ Redis', 'BullMQ PostgreSQL', 'pg-boss', 'graphile-worker'];
const tuned = (names) => names.map((name) => `${name}, tuned`);
/** Twenty that are a whole number of hours from UTC, so that one minute is the same in all. */
const ZONES = Intl.supportedValuesOf('timeZone')
  .filter((zone) => Temporal.Now.zonedDateTimeISO(zone).offset.endsWith(':00'))
  .filter((_, index) => index % 19 === 0)
  .slice(0, 20);

/** Wraps a measurement of an open queue into a trial. */
const withQueue = (measure) => async (servers, name) =>
  // Some peers' plans need statistics, which a server that had been running would have.
  measure({ ...(await CONTENDERS[name](servers)), analyze: () => sql(servers, 'ANALYZE') }, name);

/** `kinds` different expressions such as `0 7,9,23 * * * *`, in 20 zones, that all match at `dueAt`. */
export function cronItems(count, dueAt, kinds = 50) {
  const [second, minute] = [new Date(dueAt).getUTCSeconds(), new Date(dueAt).getUTCMinutes()];
  return range(count).map((id) => {
    // Each digit of its kind in base 14 picks one more minute, from a quarter of the hour of its own.
    const later = (id % kinds)
      .toString(14)
      .split('')
      .map((digit, place) => 3 + 14 * place + Number.parseInt(digit, 14));
    const minutes = [0, ...later].map((offset) => (minute + offset) % 60);
    return { id, cron: `${second} ${minutes.join()} * * * *`, timeZone: ZONES[Math.floor(id / 50) % 20] };
  });
}

/** The first whole second, or minute, that leaves `lead` milliseconds to get ready, and the notice that it needs. */
function dueInstant({ wholeMinutes, notice = 0 }, lead) {
  const step = wholeMinutes ? 60_000 : 1000;
  return Math.ceil((Date.now() + lead + notice) / step) * step;
}

export async function drainCron(queue, count, lead, kinds) {
  const tally = new Tally(count);
  const dueAt = dueInstant(queue, lead);
  await queue.scheduleMany(cronItems(count, dueAt, kinds));
  await queue.work(tally.record);
  if (Date.now() > dueAt) throw new Error('Registering took longer than its lead.');
  return (await tally.finished(dueAt - Date.now() + 50_000)).last - dueAt;
}

export async function drainOneOffs(queue, count, handler) {
  const tally = new Tally(count);
  for (let from = 0; from < count; from += 10_000)
    await queue.enqueueMany(range(Math.min(10_000, count - from)).map((id) => from + id));
  await queue.analyze?.();
  await queue.work(handler ? (id) => handler(id, tally.record) : tally.record);
  tally.start();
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
      const items = cronItems(10_000, Date.now() + 60_000);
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
      const first = dueInstant(queue, 2000);
      const dueAt = (id) => first + (queue.wholeMinutes ? 0 : Math.floor(id / 2) * 1000);
      await queue.scheduleMany(range(20).map((id) => ({ ...cronItems(1, dueAt(id))[0], id, timeZone: 'UTC' })));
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
