import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { RESTARTING } from 'nestjs-lazy-cron/client';
import { describe, expect, test, vi } from 'vitest';
import { BACKUP, problem, startClient, startScriptedHead, UPDATE } from './support.js';

const untilAborted = ({ signal }) => once(signal, 'abort').then(() => signal.throwIfAborted());

test('an update is claimed, carried out and reported, and later check-ins have its version', async () => {
  const head = await startScriptedHead({ order: UPDATE });
  startClient(head, { update: (order) => order.log(`${order.previousVersion} to ${order.version}`) });
  await expect.poll(() => head.calls).toEqual(['check-in', 'running', 'succeeded', 'check-in']);
  expect(head.outcome()).toMatchObject({ version: '2.0.0', log: '1.0.0 to 2.0.0', runner: head.reports[0].runner });
  expect(head.checkIns).toMatchObject([{ version: '1.0.0', accepts: ['update'] }, { version: '2.0.0' }]);
});

test.each([
  [new Error('disk is full'), /^disk is full$/],
  [undefined, /^undefined$/],
  [`${'\0'.repeat(5_000_000)}end`, /end$/],
])('a handler that throws has failed (%#)', async (thrown, log) => {
  const head = await startScriptedHead({ order: BACKUP });
  startClient(head, { backup: () => Promise.reject(thrown) });
  await expect.poll(head.outcome).toMatchObject({ status: 'failed', log: expect.stringMatching(log) });
  expect(Buffer.byteLength(head.requests[2].body)).toBeLessThan(64_000);
});

test('no work starts unless the head answers open', async () => {
  const [head, update] = [await startScriptedHead({ order: UPDATE, open: false }), vi.fn()];
  const client = startClient(head, { update });
  await expect.poll(() => head.calls).toEqual(['check-in', 'running']);
  client.checkInSoon();
  await expect.poll(() => head.calls).toHaveLength(4);
  expect(update).not.toHaveBeenCalled();
});

test('backupFirst makes a backup, and an update does not start if that fails', async () => {
  const [head, update] = [await startScriptedHead({ order: { ...UPDATE, backupFirst: true } }), vi.fn()];
  startClient(head, { update, backup: () => Promise.reject(new Error('no space')) });
  await expect.poll(head.outcome).toMatchObject({ status: 'failed', log: 'no space', version: '1.0.0' });
  expect(update).not.toHaveBeenCalled();
});

test('long work repeats its report, and is aborted when the head closes the order', async () => {
  const head = await startScriptedHead({ order: BACKUP, expiresInSeconds: 3 });
  startClient(head, { backup: untilAborted });
  await expect.poll(() => head.reports.length).toBe(2);
  head.open = false;
  await expect.poll(head.outcome).toMatchObject({ status: 'failed', log: 'The head has closed the order.' });
});

test("work is aborted on the member's own clock when the head goes silent", async () => {
  const head = await startScriptedHead({ order: BACKUP, expiresInSeconds: 0.3 });
  head.intercept = ({ status }) => status === 'running' && head.reports.length > 0;
  startClient(head, { backup: untilAborted });
  await expect.poll(head.outcome).toMatchObject({ status: 'failed', log: "The order's time has run out." });
});

test('one order at a time: another that comes meanwhile follows it', async () => {
  const head = await startScriptedHead({ order: BACKUP });
  const [{ promise, resolve }, update] = [Promise.withResolvers<void>(), vi.fn()];
  const client = startClient(head, { backup: () => promise, update });
  await expect.poll(() => head.calls).toContain('running');
  head.order = UPDATE;
  client.handleNudge(head.nudge());
  await expect.poll(() => head.checkIns).toHaveLength(2);
  expect(update).not.toHaveBeenCalled();
  resolve();
  await expect.poll(() => update).toHaveBeenCalledOnce();
});

test('an outcome is kept through an outage and a restart, and the work is not repeated', async () => {
  const [head, backup] = [await startScriptedHead({ order: BACKUP }), vi.fn()];
  head.intercept = ({ status }, response) => status === 'succeeded' && problem(response, 503);
  const first = startClient(head, { backup });
  await expect.poll(() => first.logs.join()).toContain('answered 503');
  await first.stop();
  Object.assign(head, { intercept: undefined, calls: [] });
  startClient(head, { backup });
  await expect.poll(() => head.calls).toEqual(['succeeded', 'check-in']);
  expect(backup).toHaveBeenCalledOnce();
});

test('a report that the head will never take does not block check-ins', async () => {
  const head = await startScriptedHead({ order: BACKUP });
  head.intercept = ({ status }, response) => status === 'succeeded' && problem(response, 404);
  startClient(head, { backup() {} });
  await expect.poll(() => head.calls).toEqual(['check-in', 'running', 'succeeded', 'check-in']);
});

test('an update that needs no restart is checked and rolled back too', async () => {
  const head = await startScriptedHead({ order: UPDATE });
  startClient(head, { update() {}, healthCheck: () => false, rollback() {} });
  await expect.poll(head.outcome).toMatchObject({ status: 'rolled_back', version: '1.0.0' });
});

test('an update does not start when stateFile cannot be written', async () => {
  const [head, update] = [await startScriptedHead({ order: UPDATE }), vi.fn()];
  writeFileSync(head.options.stateFile, '');
  startClient(head, { update, stateFile: `${head.options.stateFile}/below-a-file` });
  await expect
    .poll(head.outcome)
    .toMatchObject({ status: 'failed', log: expect.stringContaining('cannot be written') });
  expect(update).not.toHaveBeenCalled();
});

describe('after a restart', () => {
  /** Runs a client until its handler has been called, and stops it there. */
  async function interrupt(head, name, options = {}, behaviour: any = () => RESTARTING) {
    const handler = vi.fn(behaviour);
    const client = startClient(head, { ...options, [name]: handler });
    await expect.poll(() => handler).toHaveBeenCalled();
    await client.stop();
    head.calls = [];
  }
  const broken = () => Promise.reject(new Error('500 on /'));

  test.each([
    ['succeeded', { version: 'v2.0', healthCheck: () => true }, undefined],
    ['failed', { version: '1.0.0' }, expect.stringContaining('runs 1.0.0, not 2.0.0')],
    ['failed', { version: '2.0.0', healthCheck: broken }, 'The health check failed: 500 on /'],
    ['rolled_back', { version: '2.0.0', healthCheck: broken, rollback() {} }, expect.stringContaining('500 on /')],
    ['failed', { version: '2.0.0', healthCheck: () => false, rollback: broken }, expect.stringMatching(/false\n500/)],
  ])('an update is reported %s before the first check-in (%#)', async (status, options, log) => {
    const [head, update] = [await startScriptedHead({ order: UPDATE }), vi.fn()];
    await interrupt(head, 'update');
    startClient(head, { update, ...options });
    await expect.poll(() => head.calls).toEqual(['running', status, 'check-in']);
    expect(head.outcome().log).toEqual(log);
    expect(new Set(head.reports.map(({ runner }) => runner)).size).toBe(1);
    expect(update).not.toHaveBeenCalled();
  });

  test('a rollback may restart again, and runs while the head is down', async () => {
    const head = await startScriptedHead({ order: UPDATE });
    await interrupt(head, 'update', {}, untilAborted);
    head.intercept = (_message, response) => problem(response, 503);
    await interrupt(head, 'rollback', { version: '2.0.0', healthCheck: broken });
    head.intercept = undefined;
    startClient(head);
    await expect.poll(() => head.calls).toEqual(['rolled_back', 'check-in']);
    expect(head.outcome()).toMatchObject({ version: '1.0.0', log: expect.stringContaining('500 on /') });
  });

  test('a backup that was cut off has failed', async () => {
    const head = await startScriptedHead({ order: BACKUP });
    await interrupt(head, 'backup', {}, untilAborted);
    startClient(head);
    await expect.poll(head.outcome).toMatchObject({ status: 'failed', log: 'The process ended during the backup.' });
  });
});
