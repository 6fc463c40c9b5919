// Inputs that the package was not tuned to.
import { setTimeout as sleep } from 'node:timers/promises';
import { startProxy } from '../../build/support/proxy.js';
import { command } from '../command.js';
import { bootApp, open } from '../contenders/lazy-cron.js';
import { median, medianTime, range, sql } from '../measure.js';
import { drainCron, drainOneOffs, enqueueRate, startLatency } from './peers.js';

export const WIDE_SCENARIOS = {
  'distinct-crons': {
    trial: async (servers) => ({
      '10,000 different cron expressions due at once, tuned (ms)': await drainCron(
        await open(servers, { tuned: true }),
        10_000,
        3000,
        10_000,
      ),
    }),
  },
  'ten-times': {
    rounds: 1,
    async trial(servers) {
      const oneOffs = await open(servers, { tuned: true, schema: 'a' });
      const rate = await drainOneOffs(oneOffs, 500_000);
      await oneOffs.close();
      return {
        '500,000 one-offs, tuned (/s)': rate,
        '100,000 cron schedules due at once, tuned (ms)': await drainCron(
          await open(servers, { tuned: true, schema: 'b' }),
          100_000,
          10_000,
        ),
      };
    },
  },
  million: {
    rounds: 1,
    // The statements are first planned for a table that is known to be tiny, and then it fills with no new statistics.
    async trial(servers) {
      const queue = await open(servers, {});
      await sql(servers, 'ALTER TABLE lazy_cron.scheduled_tasks SET (autovacuum_enabled = off); ANALYZE');
      await startLatency(queue, 100);
      await sql(
        servers,
        `INSERT INTO lazy_cron.scheduled_tasks (name, kind, next_run_at)
         SELECT name, 'once', now() + days * interval '1 day' + n * interval '1 second'
         FROM (VALUES ('job', 1), ('no handler', -30)) kinds (name, days), generate_series(1, 1000000) n; CHECKPOINT`,
      );
      const options = { database: { url: servers.databaseUrl } };
      const prefix = 'A million future rows and a million due with no handler:';
      const figures = {
        [`${prefix} dispatch to start, p50 (ms)`]: await startLatency(queue),
        [`${prefix} a page of them (ms)`]: await medianTime(9, () => queue.cron.listDispatches('job')),
        [`${prefix} boot (ms)`]: await medianTime(3, async () =>
          (await bootApp({ ...options, resident: false })).app.close(),
        ),
        [`${prefix} lazy-cron list (ms)`]: await medianTime(3, () => command(options, 'list')),
      };
      await queue.cron.setMode('disabled');
      return { ...figures, [`${prefix} 50,000 one-offs, defaults (/s)`]: await drainOneOffs(queue, 50_000) };
    },
  },
  'in-flight': {
    async trial(servers) {
      const queue = await open(servers, { concurrency: 1000 });
      const rate = await drainOneOffs(queue, 20_000, (id, record) => sleep(100).then(() => record(id)));
      await queue.close();
      const busy = await open(servers, { concurrency: 1010, schema: 'busy', shutdownTimeout: '0s' });
      await busy.enqueueMany(range(1000));
      await busy.work(() => new Promise(() => {}));
      await sleep(500);
      return {
        '1,000 runs of 100 ms in flight, ideal 10,000 (/s)': rate,
        'Dispatch to start behind 1,000 runs of the same task, p50 (ms)': await startLatency(busy),
      };
    },
  },
  'slow-among-fast': {
    async trial(servers) {
      const slowEvery = (id, record) => (record(id), id % 1000 === 0 ? sleep(200) : undefined);
      return {
        '50,000 one-offs, one in 1,000 taking 200 ms, defaults (/s)': await drainOneOffs(
          await open(servers, {}),
          50_000,
          slowEvery,
        ),
      };
    },
  },
  'far-database': {
    async trial(servers) {
      const proxy = await startProxy(servers.databaseUrl);
      const far = (schema, options) => open({ databaseUrl: proxy.url }, { schema, ...options });
      proxy.latency = 1;
      return {
        '1 ms to the database: 10,000 one-offs, defaults (/s)': await drainOneOffs(await far('a'), 10_000),
        '1 ms to the database: 50,000 one-offs, tuned (/s)': await drainOneOffs(
          await far('b', { tuned: true }),
          50_000,
        ),
        '1 ms to the database: dispatches, 10 callers (/s)': await enqueueRate(await far('c'), 10),
      };
    },
  },
  soak: {
    rounds: 1,
    onRequest: true,
    // Ten minutes of 1,000 schedules that run each second, and 200 one-offs a second, all at defaults.
    async trial(servers) {
      const queue = await open(servers, {});
      let runs = 0;
      await queue.scheduleMany(range(1000).map((id) => ({ id, every: 1000 })));
      await queue.work(() => runs++);
      setInterval(() => void queue.enqueueMany(range(20)), 100);
      const samples = [];
      for (let count = 0; count < 60; count++) {
        await sleep(10_000);
        globalThis.gc();
        const [{ size }] = await sql(
          servers,
          `SELECT sum(pg_total_relation_size(oid)) AS size FROM pg_class WHERE relnamespace = 'lazy_cron'::regnamespace AND relkind = 'r'`,
        );
        samples.push({ heap: process.memoryUsage().heapUsed / 1e6, tables: size / 1e6 });
      }
      const figures = { 'Soak: runs': runs };
      for (const minute of [2, 6, 10]) {
        const during = samples.slice(minute * 6 - 12, minute * 6);
        figures[`Soak: heap, minutes ${minute - 1}-${minute} (MB)`] = median(during.map(({ heap }) => heap));
        figures[`Soak: tables, minutes ${minute - 1}-${minute}, largest (MB)`] = Math.max(
          ...during.map(({ tables }) => tables),
        );
      }
      return figures;
    },
  },
};
