import { setTimeout as sleep } from 'node:timers/promises';
import { BullModule } from '@nestjs/bullmq';
import { Redis } from 'ioredis';
import { LazyCronQueueModule } from 'nestjs-lazy-cron/queue';
import { describe, expect, onTestFinished, test } from 'vitest';
import { noServer } from '../support/database.js';
import { lacks } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { startJobs, startQueue } from './setup.js';

async function start(queue = {}, options = {}) {
  const redis = await startRedis();
  onTestFinished(redis.remove);
  const app = await startQueue({ connection: redis.url, ...queue }, options);
  const dispatch = (count, payload) =>
    app.cron.dispatchMany(
      'wait',
      Array.from({ length: count }, (_, n) => ({ key: `${n}`, payload })),
    );
  const queued = () => app.sql('SELECT FROM $schema.scheduled_tasks WHERE queued_at IS NOT NULL');
  /** Waits until nothing is left, and checks that each of `count` runs ended once. */
  const expectEachOnce = async (count) => {
    await expect.poll(async () => (await app.cron.listDispatches('wait')).items, { timeout: 40_000 }).toEqual([]);
    expect(
      app
        .marks('end')
        .map(({ key }) => Number(key))
        .sort((a, b) => a - b),
    ).toEqual([...Array(count).keys()]);
  };
  return { ...app, redis, dispatch, queued, expectEachOnce };
}

describe.skipIf(noServer || lacks('redis-server'))('queue offload', () => {
  test('a task goes to the queue only while the setting is on and a worker that has it is live', async () => {
    const { cron, finish, startWorker } = await start({}, { workers: 0 });
    expect((await finish('picky', 'yes')).trigger).not.toBe('queue');
    const worker = await startWorker();
    expect(await finish('picky', 'yes')).toMatchObject({
      trigger: 'queue',
      host: expect.stringContaining(`:${worker.child.pid}`),
    });

    cron.register({ name: 'only here' }, () => {});
    expect(await finish('only here')).toMatchObject({ trigger: 'timer', outcome: 'succeeded' });
    worker.child.kill('SIGTERM');
    expect(await worker.exited).toMatchObject({ code: 0 });
    expect((await finish('picky', 'yes')).trigger).toBe('timer');
  });

  test.each([
    [{}, 'maxRetriesPerRequest must be null'],
    [{ maxRetriesPerRequest: null, keyPrefix: 'app:' }, 'does not support ioredis prefixes'],
  ])('a worker says why BullMQ refuses a client with the options %j', async (options, reason) => {
    const redis = await startRedis();
    onTestFinished(redis.remove);
    const connection = new Redis(redis.url, options);
    onTestFinished(() => connection.disconnect());
    const { logs } = await startJobs({}, [LazyCronQueueModule.forRoot({ connection, worker: true })]);
    await expect.poll(() => logs.join('\n')).toContain(reason);
  });

  test('a one-off keeps its key while it waits in the queue, and gives it up wherever it starts', async () => {
    const { cron, marks, queued, startWorker } = await start({ concurrency: 1 }, { workers: 0, shutdownTimeout: '0s' });
    const send = (key, options?) => cron.dispatch('wait', 60_000, { key, ...options });
    const isFree = async (key) => !(await send(key, { delay: '1h' })).deduplicated;
    await send('here');
    await expect.poll(() => marks('start')).toHaveLength(1);
    await startWorker();
    await send('there');
    await expect.poll(() => marks('start')).toHaveLength(2);
    await send('behind');
    await expect.poll(queued).toHaveLength(1);

    expect([await isFree('here'), await isFree('there'), await isFree('behind')]).toEqual([true, true, false]);
    expect(await cron.cancel('wait', 'behind')).toBe(true);
    expect(await queued()).toEqual([]);
  });

  test("it is off by default, and takes its connection from the app's BullModule", async () => {
    const redis = await startRedis();
    onTestFinished(redis.remove);
    const imports = [
      BullModule.forRoot({ connection: { port: redis.port, host: '127.0.0.1' } }),
      LazyCronQueueModule.forRoot({ worker: true }),
    ];
    const { cron, finish, sql } = await startJobs({}, imports);
    await expect.poll(() => sql('SELECT FROM $schema.queue_workers')).toHaveLength(1);
    expect((await finish('picky', 'yes')).trigger).toBe('timer');
    await cron.setQueueOffload(true);
    expect((await finish('picky', 'yes')).trigger).toBe('queue');
    await expect(startJobs({}, [LazyCronQueueModule.forRoot()])).rejects.toThrow(
      'set connection, or import BullModule.forRoot',
    );
  });

  test('two workers share a backlog, and neither long runs nor a long queue count as lost', async () => {
    const { dispatch, expectEachOnce, marks, workers } = await start(
      { concurrency: 2, lostAfter: '200ms' },
      { workers: 2 },
    );
    await dispatch(20, 400);
    await expectEachOnce(20);
    expect(marks('start')).toHaveLength(20);
    expect(new Set(marks('start').map(({ pid }) => pid))).toEqual(new Set(workers.map(({ child }) => child.pid)));
  });

  test('killing the worker loses no run and doubles none', async () => {
    const queue = { concurrency: 1, lostAfter: '500ms', workerTimeout: '2s' };
    const { dispatch, expectEachOnce, marks, workers, outcomes } = await start(queue, { lease: '2s' });
    await dispatch(5, 1500);
    await expect.poll(() => marks('start')).toHaveLength(1);
    workers[0].child.kill('SIGKILL');
    await expectEachOnce(5);
    expect((await outcomes('wait')).sort()).toEqual(['crashed', ...Array(5).fill('succeeded')]);
  });

  test('flushing Redis loses no run and doubles none', async () => {
    const { dispatch, expectEachOnce, marks, redis, queued } = await start({ concurrency: 1, lostAfter: '1s' });
    await dispatch(8, 300);
    await expect.poll(() => marks('start').length).toBeGreaterThan(0);
    const client = new Redis(redis.url);
    await client.flushall();
    client.disconnect();
    expect((await queued()).length).toBeGreaterThan(0);
    await expectEachOnce(8);
    expect(marks('start')).toHaveLength(8);
  });

  test('stopping Redis loses no run and doubles none, old or new', async () => {
    const { dispatch, expectEachOnce, marks, redis, finish } = await start({ concurrency: 1, lostAfter: '1s' });
    await dispatch(8, 300);
    await expect.poll(() => marks('start').length).toBeGreaterThan(0);
    await redis.stop();
    expect(await finish('picky', 'yes')).toMatchObject({ outcome: 'succeeded', attempt: 1 });
    await expectEachOnce(8);
    expect(marks('start')).toHaveLength(8);
  });

  test('a lost job that turns up after its run does nothing', async () => {
    const { dispatch, expectEachOnce, marks, workers, queued, redis } = await start({
      lostAfter: '300ms',
      workerTimeout: '3s',
    });
    workers[0].child.kill('SIGSTOP');
    await dispatch(3, 10);
    await expect.poll(queued).toHaveLength(3);
    await expectEachOnce(3);
    workers[0].child.kill('SIGCONT');
    const client = new Redis(redis.url);
    onTestFinished(() => client.disconnect());
    await expect.poll(async () => [...(await client.keys('*:wait')), ...(await client.keys('*:active'))]).toEqual([]);
    await sleep(100);
    expect(marks('start').map(({ role }) => role)).toEqual(['app', 'app', 'app']);
  });

  test('what waits for the last worker runs here as soon as that worker is stopped', async () => {
    const { dispatch, expectEachOnce, marks, workers } = await start({ concurrency: 1 });
    await dispatch(5, 500);
    await expect.poll(() => marks('start').length).toBeGreaterThan(0);
    workers[0].child.kill('SIGTERM');
    await expectEachOnce(5);
  });
});
