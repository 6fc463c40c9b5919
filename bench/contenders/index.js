const contender = (file, options) => async (servers, more) =>
  (await import(`./${file}.js`)).open(servers, { ...options, ...more });

export const OURS = 'lazy-cron';

/** Each opens a queue: `enqueue`, `enqueueMany`, `scheduleMany`, `work` and `close`. */
export const CONTENDERS = {
  [OURS]: contender('lazy-cron', {}),
  [`${OURS}, tuned`]: contender('lazy-cron', { tuned: true }),
  [`${OURS}, tuned, no history`]: contender('lazy-cron', { tuned: true, history: false }),
  'BullMQ Redis': contender('bullmq', {}),
  'BullMQ Redis, tuned': contender('bullmq', { tuned: true }),
  'BullMQ PostgreSQL': contender('bullmq', { onPostgres: true }),
  'BullMQ PostgreSQL, tuned': contender('bullmq', { onPostgres: true, tuned: true }),
  'pg-boss': contender('pg-boss', {}),
  'pg-boss, tuned': contender('pg-boss', { tuned: true }),
  'graphile-worker': contender('graphile-worker', {}),
  'graphile-worker, tuned': contender('graphile-worker', { tuned: true }),
};
