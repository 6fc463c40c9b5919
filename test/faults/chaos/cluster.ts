import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { queryServer, tempFolder } from '../../support/database.js';
import { startPgBouncer } from '../../support/pgbouncer.js';
import { startPostgres } from '../../support/postgres.js';
import { startProxy } from '../../support/proxy.js';
import { startRedis } from '../../support/redis.js';
import { AppProcess } from './app-process.js';

export const LEASE = 2000;
export const RUN_CAP = 3;

/** Three replicas and two heads, each behind a proxy of its own, on a PostgreSQL and a Redis of their own. */
export async function startCluster({ script, pooled }) {
  const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
  onTestFinished(() => Promise.all([postgres.remove(), redis.remove()]).then(() => {}));
  const bouncer = pooled ? await startPgBouncer(postgres.url) : undefined;
  if (bouncer) onTestFinished(bouncer.remove);
  const journal = join(tempFolder(), 'journal');
  /** What went wrong that only shows as it happens. */
  const problems: string[] = [];

  const startApp = async (role, index) => {
    const proxy = await startProxy(bouncer?.url ?? postgres.url);
    onTestFinished(proxy.close);
    const places = { url: proxy.url, redis: redis.url, journal };
    const setup = { ...places, role, lease: `${LEASE}ms`, runCap: RUN_CAP, taskSet: 'a', shutdownHooks: index === 1 };
    const app = new AppProcess(`${role} ${index}`, script, setup, proxy, problems);
    await app.start();
    return app;
  };
  const [replicas, heads] = await Promise.all([
    Promise.all([0, 1, 2].map((index) => startApp('replica', index))),
    Promise.all([0, 1].map((index) => startApp('head', index))),
  ]);
  const sql = (text, values?) => queryServer(text, values, postgres.url);
  return { postgres, redis, replicas, heads, all: [...replicas, ...heads], journal, problems, sql };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
