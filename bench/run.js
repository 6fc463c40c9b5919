// npm run bench -- [scenario ...] [--json] [--rounds 3] [--only <contender pattern>] [--profile]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Redis } from 'ioredis';
import pg from 'pg';
import { startPostgres } from '../build/support/postgres.js';
import { lacks } from '../build/support/programs.js';
import { startRedis } from '../build/support/redis.js';
import { OURS } from './contenders/index.js';
import { summarise, toTable } from './report.js';
import { SCENARIOS } from './scenarios/index.js';

/** A peer whose trial takes longer than this is far behind, or mostly waits, and gets one round. */
const SLOW_TRIAL = 30_000;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    json: { type: 'boolean' },
    rounds: { type: 'string', default: '3' },
    only: { type: 'string', default: '' },
    profile: { type: 'boolean' },
  },
});
const unknown = positionals.find((name) => !SCENARIOS[name]);
if (unknown) {
  console.error(`There is no scenario "${unknown}". Choose from: ${Object.keys(SCENARIOS).join(', ')}`);
  process.exit(2);
}
if (lacks('postgres', 'redis-server')) {
  console.error(
    'The benchmark starts its own PostgreSQL and Redis. On Debian: apt-get install postgresql redis-server',
  );
  process.exit(2);
}
const chosen =
  positionals.length > 0 ? positionals : Object.keys(SCENARIOS).filter((name) => !SCENARIOS[name].onRequest);

// PostgreSQL's own defaults, fsync included.
const [postgres, redis] = await Promise.all([startPostgres([]), startRedis()]);
const admin = new pg.Pool({ connectionString: postgres.url, max: 1 });
const cache = new Redis(redis.url);
let databases = 0;

async function runTrial(scenario, contender) {
  const database = `bench_${++databases}`;
  await Promise.all([admin.query(`CREATE DATABASE ${database}`), cache.flushall()]);
  const servers = { databaseUrl: postgres.url.replace(/postgres$/, database), redisUrl: redis.url };
  const child = fork(join(import.meta.dirname, 'trial.js'), [scenario, contender, JSON.stringify(servers)], {
    execArgv: ['--expose-gc', ...(flags.profile ? ['--cpu-prof'] : [])],
    stdio: ['ignore', process.stderr, process.stderr, 'ipc'],
  });
  let figures;
  child.on('message', (message) => (figures = message));
  await once(child, 'close');
  await admin.query(`DROP DATABASE ${database} WITH (FORCE)`);
  if (!figures) process.exitCode = 1;
  console.error(`${scenario}, ${contender}: ${figures ? JSON.stringify(figures) : 'FAILED'}`);
  return { contender, figures: figures ?? {} };
}

const results = [];
try {
  for (const scenario of chosen) {
    const { contenders = [OURS], rounds = Infinity, together } = SCENARIOS[scenario];
    const remaining = new Set(contenders.filter((name) => new RegExp(flags.only).test(name)));
    for (let round = 0; round < Math.min(rounds, Number(flags.rounds)); round++) {
      if (together) results.push(...(await Promise.all([...remaining].map((name) => runTrial(scenario, name)))));
      for (const name of together ? [] : remaining) {
        const start = Date.now();
        results.push(await runTrial(scenario, name));
        if (Date.now() - start > SLOW_TRIAL && !name.startsWith(OURS)) remaining.delete(name);
      }
    }
  }
} finally {
  cache.disconnect();
  await admin.end();
  await Promise.all([postgres.remove(), redis.remove()]);
}
const rows = summarise(results);
console.log(flags.json ? JSON.stringify(rows, undefined, 2) : toTable(rows));
