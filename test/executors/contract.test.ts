import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { noServer, serverUrl } from '../support/database.js';
import { lacks } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { startJobs, startPool, startQueue } from './setup.js';

let redis;
beforeAll(async () => void (redis = lacks('redis-server') ? undefined : await startRedis()));
afterAll(() => redis?.remove());

describe.for([
  { executor: 'in process', role: 'app', start: () => startJobs(), skip: false },
  { executor: 'in the pool', role: 'pool', start: () => startPool(), skip: false },
  {
    executor: 'on BullMQ with Redis',
    role: 'cli',
    start: () => startQueue({ connection: redis.url }),
    skip: noServer || lacks('redis-server'),
  },
  {
    executor: 'on BullMQ with PostgreSQL',
    role: 'cli',
    start: () => startQueue({ connection: { connectionString: serverUrl, migrate: true }, onPostgres: true }),
    skip: noServer,
  },
])('$executor', ({ start, role, skip }) => {
  test.skipIf(skip)(
    'a run gets its data, and its hooks, output, errors, conditions and scope are the same',
    async () => {
      const { finish, marks, cron, outcomes } = await start();
      const at = new Date('2020-01-01T00:00Z');
      expect(await finish('echo', { id: 'é\0' }, { key: 'k', at })).toMatchObject({
        outcome: 'succeeded',
        key: 'k',
        attempt: 1,
        dueAt: at,
        output: 'to stdout\nto the log\n',
      });
      await expect
        .poll(() => marks())
        .toMatchObject([
          { event: 'before', key: 'k' },
          { event: 'start', role, key: 'k', payload: { id: 'é\0' }, attempt: 1, scheduledFor: at.toISOString() },
          { event: 'onSuccess' },
        ]);

      expect(await finish('echo', 'throw')).toMatchObject({
        outcome: 'failed',
        error: expect.stringMatching(/^Error: as asked\n +at .*echo[^]*Caused by: Error: the cause/),
        output: 'to stdout\nto the log\n',
      });
      await expect.poll(() => marks('onFailure')).toMatchObject([{ error: 'as asked' }]);
      expect((await cron.listDispatches('echo')).items).toMatchObject([{ status: 'waiting', attempts: 1 }]);

      expect(await finish('picky', 'no')).toMatchObject({ outcome: 'skipped', error: 'when returned false.' });
      expect([await finish('scoped'), await finish('scoped')]).toMatchObject([
        { output: 'use 1\n' },
        { output: 'use 1\n' },
      ]);
      await finish('chain');
      await expect.poll(() => outcomes('picky')).toEqual(['skipped', 'succeeded']);
      await expect.poll(() => outcomes('scoped')).toHaveLength(3);
    },
  );

  test.skipIf(skip)('a run times out, shows its output live, can be cancelled, and recurs', async () => {
    const { finish, cron, sql, outcomes, marks } = await start();
    expect(await finish('limited')).toMatchObject({ outcome: 'timed_out', error: 'The run timed out after 300ms.' });

    const { id } = await cron.dispatch('wait', 60_000);
    await expect
      .poll(() => sql('SELECT output FROM $schema.scheduled_tasks WHERE id = $1', [id]))
      .toEqual([{ output: 'waiting\n' }]);
    await cron.cancel(id);
    await expect.poll(() => outcomes('wait')).toEqual(['cancelled']);

    await cron.schedule('wait', 'often', { every: '10ms', payload: 30 });
    await expect.poll(() => marks('end').length).toBeGreaterThan(2);
    const recurring = marks()
      .filter(({ key }) => key === 'often')
      .slice(0, 6);
    expect(recurring.map(({ event }) => event)).toEqual(['start', 'end', 'start', 'end', 'start', 'end']);
    expect(recurring.every((mark) => mark.role === role)).toBe(true);
  });
});
