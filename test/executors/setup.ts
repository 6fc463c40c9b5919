import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createPostgresBackend } from 'bullmq';
import { LazyCronQueueModule } from 'nestjs-lazy-cron/queue';
import { expect, onTestFinished, vi } from 'vitest';
import { JOB_PROVIDERS } from '../fixtures/jobs.js';
import { startApp } from '../support/app.js';
import { COMMAND } from '../support/cli.js';
import { freshStorage, tempFolder } from '../support/database.js';
import { fixture, startProcess } from '../support/process.js';

/** Where the tasks of `fixtures/jobs.ts` leave their marks during this test. Returns the reader. */
export function collectMarks() {
  const file = join(tempFolder(), 'marks');
  writeFileSync(file, '');
  vi.stubEnv('MARKS', file);
  onTestFinished(() => void vi.unstubAllEnvs());
  const all = () =>
    readFileSync(file, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return (event?) => all().filter((mark) => !event || mark.event === event);
}

/** A process that has exited but has not been waited for counts as gone. */
export function isAlive(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export async function startJobs(options = {}, imports: unknown[] = []) {
  const marks = collectMarks();
  const app = await startApp({ options, imports, providers: JOB_PROVIDERS });
  const runs = async (name) => (await app.cron.history({ name })).items.reverse();
  /** Dispatches one run, and resolves with its record. */
  const finish = async (name, payload?, dispatchOptions?) => {
    const before = (await runs(name)).length;
    await app.cron.dispatch(name, payload, dispatchOptions);
    await expect.poll(() => runs(name), { timeout: 40_000 }).toHaveLength(before + 1);
    return (await runs(name))[before];
  };
  return { ...app, marks, runs, finish };
}

export function startPool(pool = {}, options = {}) {
  return startJobs({ executor: 'pool', pool: { entry: fixture('jobs.entry'), size: 1, ...pool }, ...options });
}

/** An app that offloads to `lazy-cron work` processes. */
export async function startQueue({ onPostgres = false, ...queue }, { workers = 1, ...given }: any = {}) {
  const options = { ...freshStorage(), ...given };
  const backendFactory = onPostgres ? createPostgresBackend : undefined;
  const app = await startJobs(options, [LazyCronQueueModule.forRoot({ ...queue, backendFactory })]);
  const startWorker = async () => {
    const env = {
      OPTIONS: JSON.stringify(options),
      QUEUE: JSON.stringify({ ...queue, onPostgres: onPostgres || undefined }),
    };
    const worker = startProcess(COMMAND, { args: ['work', '--app', fixture('jobs.module')], env });
    const seen = () => app.sql('SELECT FROM $schema.queue_workers WHERE host LIKE $1', [`%:${worker.child.pid}`]);
    await expect.poll(seen, { timeout: 40_000 }).toHaveLength(1);
    return worker;
  };
  await app.cron.setQueueOffload(true);
  return { ...app, startWorker, workers: await Promise.all(Array.from({ length: workers }, startWorker)) };
}
