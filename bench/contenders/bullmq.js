import { createPostgresBackend, Queue, Worker } from 'bullmq';

export async function open({ databaseUrl, redisUrl }, { tuned, onPostgres }) {
  const connection = onPostgres ? { connectionString: databaseUrl, migrate: true } : { url: redisUrl };
  const backend = onPostgres ? createPostgresBackend : undefined;
  const queue = new Queue('job', { connection }, backend);
  await queue.waitUntilReady();
  const opts = tuned ? { removeOnComplete: true } : {};
  let worker;
  return {
    enqueue: (id, at) => queue.add('job', { id }, at ? { ...opts, delay: at - Date.now() } : opts),
    enqueueMany: (ids) => queue.addBulk(ids.map((id) => ({ name: 'job', data: { id }, opts }))),
    scheduleMany: (items) =>
      Promise.all(
        items.map(({ id, every, cron, timeZone }) =>
          queue.upsertJobScheduler(`s${id}`, every ? { every } : { pattern: cron, tz: timeZone }, {
            data: { id },
            opts,
          }),
        ),
      ),
    async work(handler) {
      const concurrency = tuned ? (onPostgres ? 10 : 100) : 1;
      worker = new Worker('job', async ({ data }) => handler(data.id), { connection, concurrency }, backend);
      await worker.waitUntilReady();
    },
    close: () => Promise.all([worker?.close(true), queue.close()]),
  };
}
