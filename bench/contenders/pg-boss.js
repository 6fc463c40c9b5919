import { PgBoss } from 'pg-boss';

const BEST = { batchSize: 5000, burstWhenBatchFull: true, localConcurrency: 2, pollingIntervalSeconds: 0.5 };

export async function open({ databaseUrl }, { tuned }) {
  const boss = new PgBoss({ connectionString: databaseUrl, useListenNotify: Boolean(tuned) });
  boss.on('error', console.error);
  await boss.start();
  await boss.createQueue('job', tuned ? { notify: true } : {});
  return {
    // It reads its schedules every 30 seconds, and is punctual only for those that it has read.
    notice: 31_000,
    enqueue: (id) => boss.send('job', { id }),
    enqueueMany: (ids) =>
      boss.insert(
        'job',
        ids.map((id) => ({ data: { id } })),
      ),
    scheduleMany: (items) =>
      Promise.all(
        items.map(({ id, cron, timeZone }) =>
          boss.schedule('job', cron, { id }, { key: `${id}`, tz: timeZone, precision: 'second' }),
        ),
      ),
    work: (handler) =>
      boss.work(
        'job',
        tuned ? BEST : {},
        async (jobs) => void (await Promise.all(jobs.map(({ data }) => handler(data.id)))),
      ),
    close: () => boss.stop({ graceful: false }),
  };
}
