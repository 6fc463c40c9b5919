import { z } from 'zod';
import { MINUTE } from '../../common/duration.js';
import { ConflictError, NotFoundError } from '../../common/errors.js';
import { duration } from '../../common/fields.js';
import { globsField } from '../../gate/gate.options.js';
import { querySchema as runsQuery } from '../../scheduler/history/history.store.js';
import { dispatchesQuery, schedulesQuery } from '../../scheduler/stored/stored-work.store.js';
import { idField, keyField } from '../../scheduler/stored/stored.fields.js';
import { MODES } from '../../settings/mode.js';
import { taskNameField } from '../../tasks/task.options.js';
import { change, nothing, read } from './operation.js';

const task = z.strictObject({ name: taskNameField });
const work = z.strictObject({ id: idField });
const toggle = z.strictObject({ on: z.boolean() });
const waitField = duration({ min: 0, max: 10 * MINUTE }).prefault('1s');

export const SCHEDULER_OPERATIONS = {
  getHeartbeat: read('heartbeat', 'Whether anything is ticking the scheduler', nothing, (_, { scheduler }) =>
    scheduler.heartbeat.read(),
  ),
  listTasks: read('tasks', 'Every task, with its state and recent runs', nothing, (_, { scheduler }) =>
    scheduler.tasks(),
  ),
  getTask: read('task', 'A task, with the output so far of its runs in progress', task, ({ name }, { scheduler }) =>
    scheduler.task(name),
  ),
  listRuns: read('runs', 'Past runs, newest first', runsQuery, (query, { scheduler }) => scheduler.cron.history(query)),
  listSchedules: read(
    'schedules',
    "A task's stored schedules",
    task.extend(schedulesQuery.shape),
    ({ name, ...query }, { scheduler }) => scheduler.cron.listSchedules(name, query),
  ),
  listDispatches: read(
    'dispatches',
    "A task's one-offs",
    task.extend(dispatchesQuery.shape),
    ({ name, ...query }, { scheduler }) => scheduler.cron.listDispatches(name, query),
  ),
  getTimeline: read(
    'timeline',
    'What ran in the last 12 hours, and what comes in the next 12',
    nothing,
    (_, { scheduler }) => scheduler.timeline.read(),
  ),
  getSettings: read('settings', 'The settings, and the queue workers seen', nothing, (_, { scheduler }) =>
    scheduler.settings(),
  ),

  runTask: change(
    'task/run',
    'Run a task now, and wait up to `wait` for its result',
    task.extend({ wait: waitField }),
    ({ name, wait }, { scheduler }) => scheduler.start(name, waitField.parse(wait)),
  ),
  setEnabled: change(
    'task/enabled',
    'Switch a task on or off; null returns to what the code says',
    task.extend({ enabled: z.boolean().nullable() }),
    ({ name, enabled }, { scheduler }) => scheduler.cron.setEnabled(name, enabled),
  ),
  setInterval: change(
    'task/interval',
    "Replace a task's schedule with an interval; null returns to what the code says",
    task.extend({ every: duration().nullable() }),
    ({ name, every }, { scheduler }) => scheduler.cron.setInterval(name, every),
  ),
  cancelWork: change(
    'work/cancel',
    'Abort a run in progress, or remove a one-off',
    work,
    async ({ id }, { scheduler }) => {
      if (!(await scheduler.cron.cancel(id))) throw new ConflictError('There is nothing to cancel: it has ended.');
    },
  ),
  retryWork: change(
    'work/retry',
    'Make a one-off due now, with all its attempts',
    work,
    async ({ id }, { scheduler }) => {
      if (!(await scheduler.cron.retry(id))) throw new ConflictError('It cannot be retried: it is running or gone.');
    },
  ),
  unschedule: change(
    'schedules/remove',
    'Remove a stored schedule',
    task.extend({ key: keyField }),
    async ({ name, key }, { scheduler }) => {
      if (!(await scheduler.cron.unschedule(name, key))) throw new NotFoundError(`"${name}" has no schedule "${key}".`);
    },
  ),
  setMode: change(
    'settings/mode',
    'Set the mode, unless it is pinned',
    z.strictObject({ mode: z.enum(MODES) }),
    ({ mode }, { scheduler }) => scheduler.cron.setMode(mode),
  ),
  setMaintenance: change('settings/maintenance', 'Switch maintenance on or off', toggle, ({ on }, { scheduler }) =>
    scheduler.cron.setMaintenance(on),
  ),
  setQueueOffload: change('settings/queue-offload', 'Switch queue offload on or off', toggle, ({ on }, { scheduler }) =>
    scheduler.cron.setQueueOffload(on),
  ),
  setExcludedPaths: change(
    'settings/excluded-paths',
    'Replace the extra paths that never tick',
    z.strictObject({ paths: globsField }),
    ({ paths }, { scheduler }) => scheduler.excludePaths(paths),
  ),
};
