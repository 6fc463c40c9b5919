import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { startManualApp } from '../support/app.js';

/** Four bytes a character, and nothing for PostgreSQL to compress. */
function wideText(length) {
  const codePoint = (index) => 0x1_0000 + (hash('sha256', `${length} ${index}`, 'buffer').readUInt32BE() % 0xf_0000);
  return String.fromCodePoint(...Array.from({ length }, (_, index) => codePoint(index)));
}

test('the longest name and key fit in an index, and a longer key is refused by name', async () => {
  const name = wideText(200);
  const { cron, scheduler } = await startManualApp({ tasks: [[{ name }]] });

  await cron.dispatch(name, null, { key: wideText(450) });
  await cron.schedule(name, wideText(450), { every: '1h' });

  expect(await scheduler.runDue()).toMatchObject([{ outcome: 'succeeded' }, { outcome: 'succeeded' }]);
  await expect(cron.dispatch(name, null, { key: wideText(500) })).rejects.toThrow('key must be at most 1800 bytes');
});

test('a list with more payload than a statement can carry is refused, and none of it is stored', async () => {
  const { cron, sql } = await startManualApp({ tasks: [[{ name: 'job' }]] });
  const payload = 'x'.repeat(250_000);
  const items = Array.from({ length: 100_000 }, (_, index) => ({ key: `${index}`, payload }));
  const refusal = 'item 419: the payloads of one call must be at most 100 MB together';

  await expect(cron.dispatchMany('job', items)).rejects.toThrow(refusal);
  await expect(
    cron.scheduleMany(
      'job',
      items.map((item) => ({ ...item, every: '1h' })),
    ),
  ).rejects.toThrow(refusal);

  expect(await sql('SELECT FROM $schema.scheduled_tasks WHERE key IS NOT NULL')).toEqual([]);
});

test('one bad dispatch fails no other in its batch', async () => {
  const { cron } = await startManualApp({ tasks: [[{ name: 'job' }]] });
  const results = await Promise.allSettled([
    cron.dispatch('job', 'x'.repeat(300_000)),
    cron.dispatch('job', 1n),
    cron.dispatch('job', null, { at: new Date(8e15) }),
    cron.dispatch('job', null, { delay: '99999999d' }),
    cron.dispatch('job\0'),
    cron.dispatch('job', { '\0': '\ud800 "\\ {NULL}' }),
    cron.dispatch('job', null, { at: new Date('9998-12-31') }),
    cron.dispatch('job'),
  ]);
  expect(results.map((result: any) => result.reason?.name ?? 'stored')).toEqual([
    ...Array(4).fill('InvalidInputError'),
    'NotFoundError',
    ...Array(3).fill('stored'),
  ]);
});
