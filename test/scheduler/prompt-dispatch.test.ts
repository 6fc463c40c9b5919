import { AsyncLocalStorage } from 'node:async_hooks';
import { expect, test } from 'vitest';
import { Broadcast } from '../../src/database/broadcast.service.js';
import { Leases } from '../../src/scheduler/claims/leases.service.js';
import { heldHandler, startApp } from '../support/app.js';
import { freshStorage, noServer } from '../support/database.js';

async function startIdleApp(handler, options = {}) {
  const started = await startApp({ options, tasks: [[{ name: 'job' }, handler]] });
  // Its listener connects at some moment after boot, and has the runner read again.
  await started.app.get(Broadcast).close();
  await started.cron.run();
  await started.sql(`
    CREATE TABLE $schema.inserted (status text);
    CREATE FUNCTION $schema.note() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN INSERT INTO $schema.inserted VALUES (NEW.status); RETURN NULL; END';
    CREATE TRIGGER note AFTER INSERT ON $schema.scheduled_tasks FOR EACH ROW EXECUTE FUNCTION $schema.note()`);
  const insertedAs = async () => (await started.sql('SELECT status FROM $schema.inserted')).map(({ status }) => status);
  return { ...started, insertedAs };
}

test('a dispatch that can start at once is stored claimed, answered first, and run outside its context', async () => {
  const request = new AsyncLocalStorage();
  const events: unknown[] = [];
  const { cron, outcomes, insertedAs } = await startIdleApp((run) =>
    events.push([run.payload, run.attempt, request.getStore()]),
  );
  await request.run('a request', () => cron.dispatch('job', { text: 'a "b"\n' }));
  events.push('answered');

  await expect.poll(() => outcomes('job')).toEqual(['succeeded']);
  expect(events).toEqual(['answered', [{ text: 'a "b"\n' }, 1, undefined]]);
  expect(await insertedAs()).toEqual(['running']);
});

test('it takes no more than the free slots', async () => {
  const { runs, handler, release } = heldHandler();
  const { cron, outcomes, insertedAs } = await startIdleApp(handler, { concurrency: 1 });
  await cron.dispatch('job', 1);
  await expect.poll(() => runs).toHaveLength(1);
  await cron.dispatch('job', 2);

  expect(await insertedAs()).toEqual(['running', 'waiting']);
  release();
  await expect.poll(() => outcomes('job')).toEqual(['succeeded', 'succeeded']);
});

test.each([
  ['in maintenance', ({ cron }) => cron.setMaintenance(true)],
  ['in cron mode', ({ cron }) => cron.setMode('cron')],
  [
    'when the task was switched off and this process has not heard',
    ({ sql }) => sql(`UPDATE $schema.scheduled_tasks SET enabled_override = false WHERE name = 'job'`),
  ],
])('it waits %s', async (_, hold) => {
  const started = await startIdleApp(() => {});
  await hold(started);
  await started.cron.listDispatches('job');
  await started.cron.dispatch('job');

  expect(await started.insertedAs()).toEqual(['waiting']);
});

test('closing the app straight after it still runs it', async () => {
  const payloads: unknown[] = [];
  const { cron, close } = await startIdleApp((run) => payloads.push(run.payload));
  await cron.dispatch('job', 1);
  await close();

  expect(payloads).toEqual([1]);
});

test.skipIf(noServer)('if its process goes silent, an idle replica runs it again after one lease', async () => {
  const options = { ...freshStorage(), lease: '500ms' };
  const replica = await startApp({ options, tasks: [[{ name: 'job' }]] });
  const { runs, handler } = heldHandler();
  const { app, cron, insertedAs } = await startIdleApp(handler, options);
  await cron.dispatch('job');
  await expect.poll(() => runs).toHaveLength(1);
  app.get(Leases).stop();

  await expect.poll(() => replica.outcomes('job')).toContain('crashed');
  expect(await insertedAs()).toEqual(['running']);
});
