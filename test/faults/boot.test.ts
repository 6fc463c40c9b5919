import { NestFactory } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import { LazyCron, LazyCronModule } from 'nestjs-lazy-cron';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startApp } from '../support/app.js';
import { freshStorage, noServer, tempFolder } from '../support/database.js';
import { startProcess } from '../support/process.js';
import { lacks } from '../support/programs.js';
import { startRedis } from '../support/redis.js';

test('a boot that fails frees the embedded folder for the next try', async () => {
  const database = { embedded: tempFolder() };
  const boot = NestFactory.createApplicationContext(LazyCronModule.forRoot({ database, migrate: false }), {
    logger: false,
    abortOnError: false,
  });
  await expect(boot).rejects.toThrow('lazy-cron migrate');

  const { outcomes } = await startApp({ options: { database }, tasks: [[{ name: 'job', every: '1h' }]] });
  await expect.poll(() => outcomes('job')).toEqual(['succeeded']);
});

test('a module that is compiled and never initialised closes without an error', async () => {
  const error = vi.fn();
  const builder = Test.createTestingModule({ imports: [LazyCronModule.forRoot()] });
  await (await builder.setLogger({ log() {}, warn: error, error }).compile()).close();
  expect(error).not.toHaveBeenCalled();
});

test('a unit test can dispatch from a module that it has only compiled', async () => {
  vi.stubEnv('NODE_ENV', 'test');
  onTestFinished(() => void vi.unstubAllEnvs());
  const module = await Test.createTestingModule({ imports: [LazyCronModule.forRoot()] }).compile();
  onTestFinished(() => module.close());
  module.get(LazyCron).register({ name: 'mail' }, () => {});

  expect(await module.get(LazyCron).dispatch('mail')).toMatchObject({ deduplicated: false });
});

test.skipIf(noServer || lacks('redis-server'))(
  'a queue worker that has lost Redis exits after app.close()',
  async () => {
    const redis = await startRedis();
    onTestFinished(redis.remove);
    const script = `
    import { NestFactory } from '@nestjs/core';
    import { AppModule } from './build/fixtures/jobs.module.js';
    const app = await NestFactory.createApplicationContext(AppModule);
    process.once('SIGUSR2', () => app.close());`;
    const worker = startProcess('--input-type=module', {
      args: ['-e', script],
      env: { OPTIONS: JSON.stringify(freshStorage()), QUEUE: JSON.stringify({ connection: redis.url, worker: true }) },
    });
    await worker.waitFor(/Taking jobs/);
    await redis.stop();
    await worker.waitFor(/queue cannot be reached/);

    worker.child.kill('SIGUSR2');

    await expect.poll(() => worker.child.exitCode).toBe(0);
  },
);
