// This package's own interfaces, which have no peer to stand beside.
import { mkdtempSync, rmSync } from 'node:fs';
import { IncomingMessage, ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { NestFactory } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import { startProxy } from '../../build/support/proxy.js';
import { LazyCron, LazyCronModule } from '../../dist/src/index.js';
import { LazyCronQueueModule } from '../../dist/src/queue/index.js';
import { ManualScheduler } from '../../dist/src/testing/index.js';
import { APP, command } from '../command.js';
import { bootApp, open } from '../contenders/lazy-cron.js';
import { medianTime, range, Tally, timed } from '../measure.js';
import { drainOneOffs, startLatency } from './peers.js';

/** A provider that declares `count` tasks, as an app's own would. */
const tasksProvider = (count) => ({
  provide: 'tasks',
  inject: [LazyCron],
  useFactory: (cron) =>
    range(count).forEach((index) => cron.register({ name: `task${index}`, cron: `${index % 60} 3 1 1 *` }, () => {})),
});

export const INTERFACE_SCENARIOS = {
  gate: {
    // The gate's listener and its callback on close, on real response objects, less the same loop without them.
    async trial({ databaseUrl }) {
      const imports = [LazyCronModule.forRoot({ database: { url: databaseUrl }, resident: false })];
      const app = await NestFactory.create(
        { module: class AppModule {}, imports, providers: [tasksProvider(200)] },
        { logger: false },
      );
      await app.listen(0, '127.0.0.1');
      await app.get(LazyCron).run();
      const gate = app.getHttpServer().listeners('request').at(-1);
      const request = Object.assign(new IncomingMessage(), { url: '/page' });
      const cost = (listener) =>
        medianTime(5, () => {
          for (let count = 0; count < 1e6; count++) {
            const response = new ServerResponse(request);
            listener(request, response);
            response.emit('close');
          }
        });
      return { 'The gate, nothing due (µs a request)': ((await cost(gate)) - (await cost(() => {}))) / 1000 };
    },
  },
  boot: {
    async trial({ databaseUrl }) {
      const proxy = await startProxy(databaseUrl);
      const figures = {};
      for (const count of [20, 200, 2000]) {
        const boot = () =>
          bootApp(
            { database: { url: proxy.url }, schema: `s${count}`, resident: false },
            { providers: [tasksProvider(count)] },
          );
        await (await boot()).app.close();
        const before = proxy.statements;
        figures[`Boot with ${count} tasks (ms)`] = await timed(boot);
        figures[`Boot with ${count} tasks (statements)`] = proxy.statements - before;
      }
      return figures;
    },
  },
  pool: {
    contenders: ['lazy-cron, pool', 'a cold start of the same app'],
    async trial({ databaseUrl }, name) {
      const options = { database: { url: databaseUrl } };
      const label = 'One run in another process, claim to completion (ms)';
      if (!name.includes('pool')) return { [label]: await medianTime(5, () => command(options, 'test', 'picky')) };
      const { JOB_PROVIDERS: providers } = await import('../../build/fixtures/jobs.js');
      const { cron } = await bootApp({ ...options, executor: 'pool', pool: { app: APP } }, { providers });
      await sleep(3000);
      return { [label]: await medianTime(500, () => cron.runNow('picky')) };
    },
  },
  queue: {
    async trial({ databaseUrl, redisUrl }) {
      const tally = new Tally(20_000);
      const handler = {
        provide: 'job',
        inject: [LazyCron],
        useFactory: (cron) =>
          cron.register({ name: 'job' }, (run) => run.trigger === 'queue' && tally.record(run.payload)),
      };
      const imports = [LazyCronQueueModule.forRoot({ connection: redisUrl, worker: true, concurrency: 100 })];
      const { cron } = await bootApp(
        { database: { url: databaseUrl }, concurrency: 100 },
        { imports, providers: [handler] },
      );
      await cron.setQueueOffload(true);
      await sleep(1000);
      await cron.dispatchMany(
        'job',
        range(20_000).map((payload) => ({ payload })),
      );
      return { '20,000 one-offs through BullMQ (/s)': (await tally.finished(60_000)).perSecond };
    },
  },
  embedded: {
    async trial() {
      const folder = mkdtempSync(join(tmpdir(), 'lazy-cron-bench-'));
      process.on('exit', () => rmSync(folder, { recursive: true }));
      const start = () => open({}, { database: { embedded: folder } });
      const first = await timed(async () => (await start()).close());
      let queue;
      return {
        'Embedded: first boot (ms)': first,
        'Embedded: later boot (ms)': await timed(async () => (queue = await start())),
        'Embedded: 10,000 one-offs (/s)': await drainOneOffs(queue, 10_000),
        'Embedded: dispatch to start, p50 (ms)': await startLatency(queue, 200),
      };
    },
  },
  testing: {
    async trial() {
      const scheduler = new ManualScheduler();
      const module = await scheduler
        .attach(Test.createTestingModule({ imports: [LazyCronModule.forRoot()] }))
        .compile();
      module.get(LazyCron).register({ name: 'hourly', every: '1h' }, () => {});
      await module.init();
      return { 'A month of an hourly task on the manual clock (ms)': await timed(() => scheduler.advance('31d')) };
    },
  },
};
