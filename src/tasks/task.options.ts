import { z } from 'zod';
import { minHourField, recurrenceShape } from '../calendar/schedule.js';
import { timeRangeField, weekdayField } from '../calendar/window.js';
import { DAY } from '../common/duration.js';
import { callback, duration, httpUrl, label } from '../common/fields.js';
import { recipientsField } from '../notify/alerts.options.js';
import type { RunResult, TaskRun } from './task-run.js';

/** Callbacks around a run. One that throws or hangs is logged, and changes nothing about the run. */
export interface TaskHooks<Provider = unknown> {
  before?: ((run: TaskRun, provider: Provider) => unknown) | undefined;
  /** After any run that started, however it ended. */
  after?: ((result: RunResult, provider: Provider) => unknown) | undefined;
  onSuccess?: ((result: RunResult, provider: Provider) => unknown) | undefined;
  /** After a throw, a timeout or a crash. */
  onFailure?: ((result: RunResult, provider: Provider) => unknown) | undefined;
}

type Condition<Provider> = (provider: Provider, run: TaskRun) => boolean | Promise<boolean>;

interface TaskCallbacks<Provider> extends TaskHooks<Provider> {
  /** Asked as each run starts; `false` skips it. `provider` is the instance that has the method. */
  when?: Condition<Provider> | undefined;
  /** Asked as each run starts; `true` skips it. */
  skip?: Condition<Provider> | undefined;
}

const hooksShape = {
  before: callback<NonNullable<TaskHooks['before']>>().optional(),
  after: callback<NonNullable<TaskHooks['after']>>().optional(),
  onSuccess: callback<NonNullable<TaskHooks['onSuccess']>>().optional(),
  onFailure: callback<NonNullable<TaskHooks['onFailure']>>().optional(),
};

export const taskNameField = label(200).refine((name) => name === name.trim(), {
  error: 'must not start or end with a space',
});

export const executorField = z.enum(['process', 'pool']);

const argumentField = z.string().refine((text) => !text.includes('\0'), { error: 'must have no NUL' });
const programSchema = z.strictObject({
  command: argumentField.min(1),
  /** Passed as they are, with or without `shell`. */
  args: z.array(argumentField).default([]),
  cwd: argumentField.optional(),
  /** Added to the app's environment. With `user`, only to its `PATH`, `LANG` and `TZ`. */
  env: z.record(z.string(), argumentField.optional()).default({}),
  /** A user name or id to run as. The app must be running as root. */
  user: z.union([z.int().min(0), z.string().regex(/^\w[\w.-]*$/, { error: 'must be a user name' })]).optional(),
  /** Reads `command` as a line for `/bin/sh`. */
  shell: z.boolean().default(false),
});

export type Program = z.output<typeof programSchema>;

const settingsShape = {
  /** Unique in the app, and the key of its stored state. Default: `Class.method`. */
  name: taskNameField.optional(),
  ...recurrenceShape,
  /** A floor, 0-23: before this local hour the task stays due and does not start. */
  minHour: minHourField.optional(),
  /** Aborts the run's signal and records a failure after this long. Default: none. */
  timeout: duration({ max: 24 * DAY }).optional(),
  /**
   * `true` tries a failed run again after 5 minutes, doubling, and never later than its next regular time.
   * `false` tries nothing again, even after a crash. One-offs get 3 attempts by default.
   */
  retry: z
    .union([z.boolean(), z.strictObject({ attempts: z.int().min(1).optional(), delay: duration().optional() })])
    .optional(),
  /** Drops a run that is later than `skipAfter`. Default: a missed run is run late, once. */
  missed: z.strictObject({ skipAfter: duration() }).optional(),
  /** Delays each planned run by a random time up to this. */
  jitter: duration().optional(),
  /** With `false`, only `runNow()` runs it, until an operator enables it. */
  enabled: z.boolean().default(true),
  description: label(1000).optional(),
  /** Where the task comes from, as listings show it. Default: its Nest module. */
  source: label(200).optional(),
  /** Starts only between two local times, such as `['22:00', '06:00']`. */
  between: timeRangeField.optional(),
  /** Never starts between two local times. */
  unlessBetween: timeRangeField.optional(),
  /** Starts only on these local weekdays, such as `['mon', 'fri']`. */
  days: z.array(weekdayField).min(1).optional(),
  /** The values of `NODE_ENV` in which it runs. An unset one counts as `development`. */
  environments: z.array(z.string()).min(1).optional(),
  /** Runs in each replica, each on its own schedule, instead of once for all. */
  everyProcess: z.boolean().default(false),
  /** Keeps running while maintenance holds other tasks. */
  evenInMaintenance: z.boolean().default(false),
  /** A check's URL at healthchecks.io or the like, which gets `/start`, then itself or `/fail`. Or a URL for each event. */
  ping: z
    .union([
      httpUrl,
      z.strictObject({ before: httpUrl, after: httpUrl, onSuccess: httpUrl, onFailure: httpUrl }).partial(),
    ])
    .optional(),
  /** Where a run's output goes when it ends, besides history. */
  output: z
    .strictObject({
      /** A file that each run replaces. */
      writeTo: label(4096).optional(),
      /** A file that each run adds to. */
      appendTo: label(4096).optional(),
      /** Needs `alerts.smtp`. */
      mailTo: recipientsField.optional(),
      mailOn: z.enum(['always', 'failure']).default('always'),
    })
    .optional(),
  /** `pool` runs it in a warm child process. Default: the module's `executor`. */
  executor: executorField.optional(),
  /** Runs a program in place of a handler. */
  exec: programSchema.optional(),
};

export const taskOptionsSchema = z
  .strictObject({
    ...settingsShape,
    ...hooksShape,
    when: callback<Condition<unknown>>().optional(),
    skip: callback<Condition<unknown>>().optional(),
  })
  .refine(({ every, cron }) => every === undefined || cron === undefined, { error: 'takes every or cron, not both' });

export interface LazyTaskOptions<Provider = unknown>
  extends z.input<z.ZodObject<typeof settingsShape>>, TaskCallbacks<Provider> {}

export type TaskSettings = z.output<typeof taskOptionsSchema>;

export const tasksShape = {
  /** Overrides by task name, so that a schedule can come from configuration. An unknown name fails boot. */
  tasks: z.record(z.string(), z.looseObject({}) as z.ZodType<object, Omit<LazyTaskOptions<never>, 'name'>>).default({}),
  /** Hooks for every task of the app. They run after the task's own. */
  hooks: z.strictObject(hooksShape).default({}),
  /** Takes over the app's `@Cron()` methods from `@nestjs/schedule`, and with `'interval'` its `@Interval()` too. */
  adopt: z.array(z.enum(['cron', 'interval'])).default([]),
};

export type TasksOptions = z.output<z.ZodObject<typeof tasksShape>>;
