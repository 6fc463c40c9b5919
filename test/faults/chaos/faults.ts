import { setTimeout as sleep } from 'node:timers/promises';
import { type Cluster, LEASE } from './cluster.js';
import { seeded } from './random.js';

type Fault = (cluster: Cluster, random: ReturnType<typeof seeded>) => Promise<unknown>;

/** Applies `fault` to one replica and one head. */
const strike =
  (fault): Fault =>
  ({ replicas, heads }, random) =>
    Promise.all([random.pick(replicas), random.pick(heads)].map((victim) => fault(victim, random)));

/** Long enough for the others to take its runs over, and short enough that theirs are often still going. */
const pastTheLease = (random) => LEASE + random.between(300, 1200);

const PROCESS_FAULTS: Record<string, Fault> = {
  SIGKILL: strike((victim) => victim.restart('SIGKILL')),
  SIGTERM: strike((victim) => victim.restart('SIGTERM')),
  'SIGSTOP past the lease': strike((victim, random) =>
    victim.suspended(async (signal) => {
      signal('SIGSTOP');
      await sleep(pastTheLease(random));
      signal('SIGCONT');
    }),
  ),
  'blocked event loop': strike((victim, random) =>
    victim.suspended(() => victim.do('block', { ms: pastTheLease(random) }, 60_000)),
  ),
  async 'rolling deploy'({ replicas }) {
    const taskSet = replicas[0].setup.taskSet === 'a' ? 'b' : 'a';
    for (const replica of replicas) {
      replica.setup.taskSet = taskSet;
      await replica.restart('SIGTERM');
    }
  },
};

const SURROUNDING_FAULTS: Record<string, Fault> = {
  async 'PostgreSQL restart'({ postgres }, random) {
    // A fast shutdown, or a crash.
    await postgres.stop(random.pick(['SIGINT', 'SIGQUIT']));
    await sleep(random.between(0, LEASE));
    await postgres.start();
  },
  async 'read-only database'({ sql }, random) {
    const setReadOnly = async (value) => {
      await sql(`ALTER SYSTEM SET default_transaction_read_only = ${value}`);
      await sql('SELECT pg_reload_conf()');
    };
    await setReadOnly('on');
    await sleep(random.between(500, LEASE * 1.5));
    await setReadOnly('off');
  },
  async 'dropped connections'({ all }, random) {
    for (let cuts = 0; cuts < 10; cuts++) {
      random.pick(all).proxy.cut();
      await sleep(random.between(10, 100));
    }
  },
  'half-open connections': strike(async ({ proxy }, random) => {
    proxy.silence();
    await sleep(pastTheLease(random));
    // In place of the 30 s after which a statement on such a connection gives up.
    proxy.cut();
  }),
  'exhausted app pool': ({ replicas }, random) => random.pick(replicas).do('exhaust', { ms: pastTheLease(random) }),
  'clock skew': strike((victim, random) => victim.do('skew', { ms: random.pick([-600_000, -5000, 5000, 600_000]) })),
  async 'loss of Redis'({ redis, replicas }, random) {
    const offload = (on) => Promise.all(replicas.map((replica) => replica.do('offload', { on }, 1000)));
    await offload(true);
    await sleep(random.between(500, 1500));
    await redis.stop();
    await sleep(random.between(200, 1500));
    await redis.start();
    await offload(false);
  },
};

/**
 * Applies every fault in a seeded order, round after round until `isEnough(count)`. One fault of a process and one of
 * its surroundings are in force at a time. Resolves with how often each was applied.
 */
export async function applyFaults(cluster: Cluster, seed, isEnough: (count: number) => boolean) {
  const applied: Record<string, number> = {};
  let count = 0;
  const lane = async (faults: Record<string, Fault>, index) => {
    const random = seeded(`${seed} ${index}`);
    do {
      for (const name of random.shuffled(Object.keys(faults))) {
        await faults[name](cluster, random);
        applied[name] = (applied[name] ?? 0) + 1;
        count++;
        await sleep(random.between(100, 500));
      }
    } while (!isEnough(count));
  };
  await Promise.all([PROCESS_FAULTS, SURROUNDING_FAULTS].map(lane));
  return applied;
}
