import { Logger, makeWorkerUtils, parseCronItems, run } from 'graphile-worker';

const BEST = {
  concurrentJobs: 24,
  maxPoolSize: 26,
  localQueue: { size: 10_000 },
  completeJobBatchDelay: 0,
  failJobBatchDelay: 0,
};

/** Its schedules are a crontab held in memory: whole minutes, in UTC. */
export async function open({ databaseUrl }, { tuned }) {
  const common = { connectionString: databaseUrl, logger: new Logger(() => () => {}) };
  const utils = await makeWorkerUtils(common);
  await utils.migrate();
  let parsedCronItems = [];
  let runner;
  return {
    wholeMinutes: true,
    enqueue: (id) => utils.addJob('job', { id }),
    enqueueMany: (ids) => utils.addJobs(ids.map((id) => ({ identifier: 'job', payload: { id } }))),
    scheduleMany(items) {
      const toItem = ({ id, cron }) => ({
        task: 'job',
        identifier: `s${id}`,
        payload: { id },
        match: cron.replace(/^\S+ /, ''),
      });
      parsedCronItems = parseCronItems(items.map(toItem));
    },
    async work(handler) {
      const preset = { worker: tuned ? BEST : {} };
      runner = await run({
        ...common,
        preset,
        parsedCronItems,
        noHandleSignals: true,
        taskList: { job: ({ id }) => handler(id) },
      });
    },
    close: () => Promise.all([runner?.stop(), utils.release()]),
  };
}
