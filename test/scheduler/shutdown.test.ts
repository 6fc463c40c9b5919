import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, Module } from '@nestjs/common';
import { LazyCron, LazyTask } from 'nestjs-lazy-cron';
import { describe, expect, test } from 'vitest';
import { heldHandler, startApp } from '../support/app.js';
import { freshStorage } from '../support/database.js';
import { startReplica } from '../support/replica.js';

const inspect = (storage) => startApp({ options: { ...storage, mode: 'disabled' } });

test('tasks start after every bootstrap hook, and end before any provider is destroyed', async () => {
  const order: string[] = [];
  @Injectable()
  class Feature {
    constructor(private readonly cron: LazyCron) {}
    async onModuleInit() {
      await this.cron.deferTaskNow('job');
    }
    async onApplicationBootstrap() {
      await sleep(200);
      order.push('ready');
    }
    onModuleDestroy() {
      order.push('destroyed');
    }
    @LazyTask({ name: 'job' })
    async job() {
      order.push('started');
      await sleep(200);
      order.push('ended');
    }
  }
  @Module({})
  class Empty {}
  const { close } = await startApp({
    adapter: null,
    options: { resident: true },
    imports: [Empty],
    providers: [Feature],
  });
  await expect.poll(() => order).toContain('started');
  await close();
  expect(order).toEqual(['ready', 'started', 'ended', 'destroyed']);
});

describe('S9: app.close() in mid-run', () => {
  test('starts nothing new, and hands back a run that stops on the abort', async () => {
    const storage = freshStorage();
    const started: string[] = [];
    const handler = (run) => started.push(run.name) && once(run.signal, 'abort');
    const options = { ...storage, concurrency: 1, shutdownTimeout: '50ms' };
    const { close } = await startApp({
      options,
      tasks: ['a', 'b'].map((name) => [{ name, every: '1h', retry: false }, handler]),
    });
    await expect.poll(() => started).toHaveLength(1);
    await close();
    expect(started).toHaveLength(1);

    const attempts: number[] = [];
    const next = await startApp({
      options: storage,
      tasks: [[{ name: started[0], every: '1h' }, (run) => attempts.push(run.attempt)]],
    });
    await expect.poll(() => next.outcomes(started[0])).toEqual(['interrupted', 'succeeded']);
    expect(attempts).toEqual([1]);
  });

  test('leaves the lease with a run that ignores the abort', async () => {
    const storage = freshStorage();
    const { runs, handler } = heldHandler();
    const { close } = await startApp({
      options: { ...storage, shutdownTimeout: '10ms' },
      tasks: [[{ name: 'deaf', every: '1h' }, handler]],
    });
    await expect.poll(() => runs).toHaveLength(1);
    await close();
    const { status, lease_until } = await (await inspect(storage)).row('deaf');
    expect([status, lease_until > new Date()]).toEqual(['running', true]);
  });
});

test.each([true, false])(
  'S9: on SIGTERM (shutdown hooks: %s) runs end or are handed back, and the process exits',
  async (shutdownHooks) => {
    const storage = freshStorage();
    const replica = await startReplica({
      shutdownHooks,
      options: { ...storage, shutdownTimeout: '3s' },
      tasks: [
        { name: 'short', every: '1h', takes: 1500 },
        { name: 'long', every: '1h', takes: 60_000, heedsAbort: true },
      ],
    });
    await replica.waitFor(/^start long/);
    replica.child.kill('SIGTERM');
    expect(await replica.exited).toEqual({ code: null, signal: 'SIGTERM' });
    const { outcomes } = await inspect(storage);
    expect([await outcomes('short'), await outcomes('long')]).toEqual([['succeeded'], ['interrupted']]);
  },
);

test('a script with no HTTP server stores work, claims nothing, and is told so', async () => {
  const { cron, logs, close, ...app } = await startApp({ adapter: null, tasks: [[{ name: 'job', every: '1h' }]] });
  await cron.dispatch('job');
  await cron.deferTaskNow('job');
  await sleep(200);
  expect(await app.outcomes('job')).toEqual([]);
  expect(logs.join('\n')).toContain('set resident: true');
  await close();
  await expect(cron.dispatch('job')).rejects.toThrow('after the app was closed');
});
