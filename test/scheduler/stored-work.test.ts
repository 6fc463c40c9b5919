import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { TypeOrmModule } from '@nestjs/typeorm';
import { DataSource } from 'typeorm';
import { describe, expect, test } from 'vitest';
import { heldHandler, startApp, startManualApp, startTimes } from '../support/app.js';
import { freshStorage, noServer, serverUrl } from '../support/database.js';

const withTask = (options = {}, handler?) => startManualApp({ tasks: [[{ name: 'job', ...options }, handler]] });

describe('stored schedules', () => {
  test('each key runs on its own schedule, with its payload', async () => {
    const { cron, scheduler } = await withTask();
    await cron.scheduleMany('job', [
      { key: 'tokyo', cron: '0 12 * * *', timeZone: 'Asia/Tokyo', payload: { id: 1 } },
      { key: 'often', every: '5h' },
    ]);
    const runs = await scheduler.advance('6h');
    expect(runs.map(({ key, payload, startedAt }) => [key, payload, startedAt.getUTCHours()])).toEqual([
      ['often', undefined, 0],
      ['tokyo', { id: 1 }, 3],
      ['often', undefined, 5],
    ]);
  });

  test('saving again keeps the next run, and a new interval counts from the last run', async () => {
    const { cron, scheduler } = await withTask();
    await cron.schedule('job', 'a', { every: '4h', payload: 1 });
    await scheduler.advance('1h');
    await cron.schedule('job', 'a', { every: '4h', payload: 2 });
    expect(await scheduler.advance('4h')).toMatchObject([{ payload: 2, startedAt: new Date('2027-03-01T04:00Z') }]);
    await cron.schedule('job', 'a', { every: '2h' });
    expect(startTimes(await scheduler.advance('2h'))).toEqual(['2027-03-01T06:00']);
    expect([await cron.unschedule('job', 'a'), await cron.unschedule('job', 'a')]).toEqual([true, false]);
    expect(await scheduler.advance('1d')).toEqual([]);
  });

  test('a schedule that its own run changes or removes follows the change', async () => {
    const { cron, scheduler, outcomes } = await withTask({}, ({ key, payload }) =>
      payload ? cron.unschedule('job', key) : cron.schedule('job', key, { cron: '0 9 * * *', payload: 'last' }),
    );
    await cron.schedule('job', 'a', { every: '1h' });
    expect(startTimes(await scheduler.advance('3d'))).toEqual(['2027-03-01T00:00', '2027-03-01T09:00']);
    expect(await outcomes('job')).toEqual(['succeeded', 'succeeded']);
    expect((await cron.listSchedules('job')).items).toEqual([]);
    await cron.schedule('job', 'a', { every: '1h', payload: 'back' });
    expect(await scheduler.advance('1d')).toHaveLength(1);
  });

  test('one bad item stores none, and is named', async () => {
    const { cron } = await withTask();
    const good = { key: 'a', every: '1h' };
    await expect(cron.scheduleMany('job', [good, { key: 'b', cron: '61 * * * *' }])).rejects.toThrow(
      'scheduleMany("job"), item 1: cron must be a cron expression (its minute field is wrong)',
    );
    await expect(cron.scheduleMany('job', [good, good])).rejects.toThrow('key "a" is in the list twice');
    await expect(cron.schedule('job', 'a\0', { every: '1h' })).rejects.toThrow('key must have no control characters');
    await expect(cron.schedule('jbo', 'a', { every: '1h' })).rejects.toThrow('Did you mean "job"?');
    expect((await cron.listSchedules('job')).items).toEqual([]);
  });

  test('listing pages through every key', async () => {
    const { cron } = await withTask();
    await cron.scheduleMany(
      'job',
      ['c', 'a', 'b'].map((key) => ({ key, every: '90m' })),
    );
    const first = await cron.listSchedules('job', { limit: 2 });
    expect(first.items).toMatchObject([{ key: 'a', every: '1h 30m', status: 'waiting' }, { key: 'b' }]);
    expect(await cron.listSchedules('job', { after: first.next })).toMatchObject({
      items: [{ key: 'c' }],
      next: undefined,
    });
  });
});

describe('one-offs', () => {
  test('run once, at their time', async () => {
    const { cron, scheduler } = await withTask();
    await cron.dispatchMany('job', [{ payload: 'later', delay: '2h' }, { payload: 'now' }]);
    await cron.dispatch('job', 'at', { at: new Date('2027-03-01T01:00Z') });
    const runs = await scheduler.advance('1d');
    expect(runs.map(({ payload, startedAt }) => [payload, startedAt.getUTCHours()])).toEqual([
      ['now', 0],
      ['at', 1],
      ['later', 2],
    ]);
  });

  test('concurrent callers each get the id of their own', async () => {
    const { cron } = await withTask();
    const ids = await Promise.all(Array.from({ length: 1200 }, async (_, n) => (await cron.dispatch('job', n)).id));
    const first = await cron.listDispatches('job', { limit: 1000 });
    const items = [...first.items, ...(await cron.listDispatches('job', { limit: 1000, after: first.next })).items];
    expect(items.map(({ id, payload }) => [id, payload])).toEqual(ids.map((id, n) => [id, n]));
  });

  test('a key deduplicates while one waits, and not once it has started', async () => {
    const { runs, handler, release } = heldHandler();
    const { cron, scheduler } = await withTask({}, handler);
    const first = await cron.dispatch('job', 1, { key: 'k' });
    expect(
      await cron.dispatchMany('job', [{ key: 'k', payload: 2 }, { key: 'other', delay: '1h' }, { key: 'other' }]),
    ).toMatchObject([{ id: first.id, deduplicated: true }, { deduplicated: false }, { deduplicated: true }]);
    const pass = scheduler.runDue();
    await expect.poll(() => runs).toHaveLength(1);
    expect(await cron.dispatch('job', 3, { key: 'k' })).toMatchObject({ deduplicated: false });
    release();
    expect((await pass).map(({ payload }) => payload).sort((a, b) => a - b)).toEqual([1, 3]);
  });

  test('get 3 attempts, stay visible as failed, and can be retried', async () => {
    let broken = true;
    const { cron, scheduler } = await withTask({}, () => (broken ? Promise.reject(new Error('no')) : undefined));
    const { id } = await cron.dispatch('job');
    expect(startTimes(await scheduler.advance('1d'))).toEqual([
      '2027-03-01T00:00',
      '2027-03-01T00:05',
      '2027-03-01T00:15',
    ]);
    expect((await cron.listDispatches('job', { status: 'failed' })).items).toMatchObject([
      { id, status: 'failed', attempts: 3, lastError: expect.stringContaining('Error: no') },
    ]);
    broken = false;
    expect(await cron.retry(id)).toBe(true);
    expect(await scheduler.runDue()).toMatchObject([{ outcome: 'succeeded', attempt: 1 }]);
    expect(await cron.retry(id)).toBe(false);
  });

  test('can be cancelled by id, by key, and while running', async () => {
    let running;
    const { cron, outcomes } = await startApp({
      tasks: [[{ name: 'job' }, (run) => once((running = run).signal, 'abort')]],
    });
    const [byId] = await cron.dispatchMany('job', [{ delay: '1h' }, { delay: '1h', key: 'k' }]);
    expect([await cron.cancel(byId.id), await cron.cancel('job', 'k'), await cron.cancel(byId.id)]).toEqual([
      true,
      true,
      false,
    ]);
    const { id } = await cron.dispatch('job');
    await expect.poll(() => running).toBeDefined();
    expect(await cron.cancel(id)).toBe(true);
    await expect.poll(() => outcomes('job')).toEqual(['cancelled', 'cancelled', 'cancelled']);
    expect((await cron.listDispatches('job')).items).toEqual([]);
  });

  test('wait while their task is disabled', async () => {
    const { cron, scheduler } = await withTask();
    await cron.setEnabled('job', false);
    await cron.dispatch('job');
    expect(await scheduler.advance('1h')).toEqual([]);
    await cron.setEnabled('job', true);
    expect(await scheduler.runDue()).toHaveLength(1);
  });
});

describe('payloads', () => {
  test('arrive as they were given', async () => {
    const payloads = [
      null,
      0,
      '',
      'NULL',
      'a\0b\uD800"\\{},',
      { nested: [1.5, { deep: true }] },
      JSON.parse('{"__proto__":1}'),
    ];
    const { cron, scheduler } = await withTask();
    for (const payload of payloads) await cron.dispatch('job', payload);
    expect((await scheduler.runDue()).map(({ payload }) => payload)).toEqual(expect.arrayContaining(payloads));
  });

  const circular = { self: {} };
  circular.self = circular;
  test.each([
    [{ when: new Date() }, 'payload.when must be JSON, but is a Date'],
    [{ ids: new Set([1]) }, 'payload.ids must be JSON, but is an instance of Set'],
    [[1, Number.NaN], 'payload.1 must be JSON, but is NaN'],
    [{ id: 1n }, 'payload.id must be JSON, but is a bigint'],
    [Buffer.from('x'), 'is an instance of Buffer'],
    [circular, 'is circular'],
    ['é'.repeat(140_000), 'must be at most 256 kB'],
  ])('that JSON would change are refused (%#)', async (payload, message) => {
    const { cron } = await withTask();
    await expect(cron.dispatch('job', payload)).rejects.toThrow(message);
    expect((await cron.listDispatches('job')).items).toEqual([]);
  });
});

describe.skipIf(noServer)("the caller's transaction", () => {
  async function start(handler?) {
    const started = await startApp({
      options: { ...freshStorage(), database: undefined },
      imports: [TypeOrmModule.forRoot({ type: 'postgres', url: serverUrl })],
      tasks: [[{ name: 'job' }, handler]],
    });
    return { ...started, dataSource: started.app.get(DataSource) };
  }

  test('a dispatch runs after its commit, and never after a rollback', async () => {
    const payloads: unknown[] = [];
    const { cron, dataSource } = await start((run) => payloads.push(run.payload));
    const abandoned = dataSource.transaction(async (manager) => {
      await cron.dispatch('job', 'rolled back', { manager });
      throw new Error('changed my mind');
    });
    await expect(abandoned).rejects.toThrow('changed my mind');
    await dataSource.transaction(async (manager) => {
      await manager.transaction((nested) => cron.dispatch('job', 'committed', { manager: nested }));
      await sleep(100);
      expect(payloads).toEqual([]);
    });
    await expect.poll(() => payloads).toEqual(['committed']);
  });

  test('the waiting one-off that a keyed dispatch matched does not run before the commit, and holds up nothing else', async () => {
    const payloads: unknown[] = [];
    const { cron, dataSource } = await start((run) => payloads.push(run.payload));
    await cron.setMaintenance(true);
    await cron.dispatch('job', 'keyed', { key: 'k' });
    await dataSource.transaction(async (manager) => {
      expect(await cron.dispatch('job', 'again', { key: 'k', manager })).toMatchObject({ deduplicated: true });
      await cron.setMaintenance(false);
      await cron.dispatch('job', 'other');
      await expect.poll(() => payloads).toEqual(['other']);
    });
    await expect.poll(() => payloads).toEqual(['other', 'keyed']);
  });
});
