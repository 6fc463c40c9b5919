import 'reflect-metadata';
import { NestFactory } from '@nestjs/core';
import { LazyCron, LazyCronModule } from '../../dist/src/index.js';

/** A real Nest app with the scheduler, and no HTTP server. */
export async function bootApp(options, more = {}) {
  const imports = [LazyCronModule.forRoot({ resident: true, ...options }), ...(more.imports ?? [])];
  const app = await NestFactory.createApplicationContext(
    { module: class AppModule {}, ...more, imports },
    { logger: ['error'] },
  );
  return { app, cron: app.get(LazyCron) };
}

export async function open({ databaseUrl }, { tuned, history = true, ...options }) {
  const { app, cron } = await bootApp({
    database: { url: databaseUrl },
    history: { successes: history },
    ...(tuned && { concurrency: 3000 }),
    ...options,
  });
  let handler;
  await cron.setMode('disabled');
  cron.register({ name: 'job' }, (run) => handler(run.payload.id));
  return {
    cron,
    enqueue: (id, at) => cron.dispatch('job', { id }, at && { at: new Date(at) }),
    enqueueMany: (ids) =>
      cron.dispatchMany(
        'job',
        ids.map((id) => ({ payload: { id } })),
      ),
    scheduleMany: (items) =>
      cron.scheduleMany(
        'job',
        items.map(({ id, every, ...rest }) => ({
          key: `${id}`,
          payload: { id },
          every: every && `${every}ms`,
          ...rest,
        })),
      ),
    async work(given) {
      handler = given;
      await cron.setMode('auto');
    },
    close: () => app.close(),
  };
}
