import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import { LazyCron, LazyCronModule } from 'nestjs-lazy-cron';
import { ManualScheduler } from 'nestjs-lazy-cron/testing';
import { afterEach, onTestFinished } from 'vitest';
import { Database } from '../../src/database/database.service.js';
import { freshStorage } from './database.js';

export const ADAPTERS = ['express', 'fastify'];

/**
 * A real Nest app with the scheduler, listening on loopback until the test ends.
 *
 * - `options`: for `LazyCronModule.forRoot()`; fresh storage unless they name a `database`.
 * - `imports`, `providers`, `controllers`: the root module's.
 * - `tasks`: `[options, handler]` pairs, registered before boot.
 * - `adapter`: `'express'`, `'fastify'`, or `null` for no HTTP server.
 * - `appOptions`, `configure(app)`: as `main.ts` would set them.
 * - `manual`: a `ManualScheduler` to attach.
 */
export async function startApp(setup: any = {}) {
  const { options = {}, imports = [], providers, controllers, tasks = [], adapter = 'express', manual } = setup;
  const storage = 'database' in options ? {} : freshStorage();
  const builder = Test.createTestingModule({
    imports: [LazyCronModule.forRoot({ ...storage, ...options }), ...imports],
    providers,
    controllers,
  });
  const logs: string[] = [];
  const record = (message) => logs.push(String(message));
  const logger = { log: record, warn: record, error: record };
  const module = await (manual?.attach(builder) ?? builder).setLogger(logger).compile();
  const http = adapter && (adapter === 'fastify' ? new FastifyAdapter() : new ExpressAdapter());
  const app = http ? module.createNestApplication(http, { forceCloseConnections: true, ...setup.appOptions }) : module;
  let closing;
  const close = () => (closing ??= app.close());
  onTestFinished(close);

  const cron: LazyCron = app.get(LazyCron);
  for (const [task, handler = task.exec ? undefined : () => {}] of tasks) cron.register(task, handler);
  await setup.configure?.(app);
  await (http ? app.listen(0, '127.0.0.1') : app.init());

  const database: Database = app.get(Database);
  const sql = (text, values?) => database.query<any>(text, values);
  return {
    app,
    cron,
    close,
    /** Nest's logger is global, so with several apps the last one started has every line. */
    logs,
    url: http ? await app.getUrl() : '',
    /** `$schema` and `$now` work in it. */
    sql,
    /** A declared task's row. */
    row: async (name) =>
      (await sql(`SELECT * FROM $schema.scheduled_tasks WHERE name = $1 AND kind = 'declared'`, [name]))[0],
    /** A task's outcomes, oldest first. */
    outcomes: async (name) => (await cron.history({ name })).items.map(({ outcome }) => outcome).reverse(),
  };
}

/** The same on a manual clock, which starts at `setup.now` (by default Monday 2027-03-01, 00:00 UTC). */
export async function startManualApp({ now = '2027-03-01T00:00:00Z', options = {} as any, ...setup }: any = {}) {
  const all = { timeZone: 'UTC', ...('database' in options ? {} : freshStorage()), ...options };
  const scheduler = new ManualScheduler({ now, options: all });
  return { scheduler, ...(await startApp({ ...setup, options: all, manual: scheduler })) };
}

/** Runs as `2027-03-01T08:00`, for comparing. */
export const startTimes = (runs) => runs.map(({ startedAt }) => startedAt.toISOString().slice(0, 16));

const releases: (() => void)[] = [];
// Before the apps close, which would wait for these handlers.
afterEach(() => releases.splice(0).forEach((release) => release()));

/** A handler that runs until it is released, and records each run. */
export function heldHandler() {
  const runs: any[] = [];
  const { promise, resolve: release } = Promise.withResolvers<void>();
  releases.push(release);
  const handler = (run) => {
    runs.push(run);
    return promise;
  };
  return { runs, handler, release };
}
