import { cronField } from '../calendar/cron-expression.js';
import type { Schedule } from '../calendar/schedule.js';
import { nextOpening } from '../calendar/window.js';
import { Zone } from '../calendar/zone.js';
import { check } from '../common/check.js';
import { InvalidInputError } from '../common/errors.js';
import type { TaskRun } from './task-run.js';
import { type LazyTaskOptions, taskOptionsSchema, type TaskSettings } from './task.options.js';

/** How a task is called. */
export interface TaskTarget {
  /** Where it was declared, for error messages. */
  origin: string;
  /** The instance for this run. A promise only when it has to be made, in a fresh request scope. */
  provider?: (run: TaskRun) => object | Promise<object>;
  call: (run: TaskRun, provider: object | undefined) => unknown;
}

/** What the package sets on its own tasks and on adopted ones. */
export interface TaskTraits {
  /** Takes no slot of `concurrency`, and is left out of the app's global hooks. */
  system?: boolean;
  /** Runs once, at this instant. */
  at?: number;
  /** A new interval task waits one interval, instead of being due at once. */
  waitsFirst?: boolean;
  /** This process does not start it before this instant of its own clock. */
  notBefore?: number;
}

export interface Task extends TaskSettings, TaskTarget, TaskTraits {
  name: string;
  /** `null` for a task that runs only on demand. */
  schedule: Schedule | null;
  /** Whether `environments` admits this process. */
  runsHere: boolean;
}

/** Checks a declaration, with the app's override of it, into a task. */
export function defineTask(
  declared: LazyTaskOptions<never> & { name: string },
  override: object | undefined,
  target: TaskTarget & TaskTraits,
): Task {
  const subject = `Task ${JSON.stringify(declared.name)}`;
  const options = withOverride(declared, override);
  // A task that is switched off is often switched off because its schedule is not configured.
  if (options.enabled === false && !cronField.safeParse(options.cron).success) delete options.cron;
  const settings = check(subject, taskOptionsSchema, options);
  const { every, cron, timeZone, minHour, environments } = settings;
  const recurs = every !== undefined || cron !== undefined;

  const unset = ['cron', 'every'].find((field) => field in options);
  if (unset && !recurs && settings.enabled) {
    throw new InvalidInputError(
      `${subject}: ${unset} is undefined. Decorators are evaluated before configuration is loaded; set it through ` +
        `LazyCronModule's option tasks: { '${declared.name}': { ${unset} } }.`,
    );
  }
  if (nextOpening(settings, 0, Zone.of('UTC')) === Infinity) {
    throw new InvalidInputError(`${subject}: unlessBetween covers all of between, so it would never run.`);
  }

  const at = recurs ? undefined : target.at;
  return {
    ...settings,
    ...target,
    name: declared.name,
    schedule: recurs || at !== undefined ? { every, cron, at, timeZone, minHour } : null,
    runsHere: environments?.includes(process.env.NODE_ENV?.trim() || 'development') ?? true,
  };
}

/** An override's `undefined`, as from a setting that is absent, leaves the declared value. */
function withOverride(declared: LazyTaskOptions<never>, override: object = {}): LazyTaskOptions<never> {
  const given = Object.fromEntries(Object.entries(override).filter(([, value]) => value !== undefined));
  const options = { ...declared };
  if ('cron' in given || 'every' in given) {
    delete options.cron;
    delete options.every;
  }
  return { ...options, ...given, name: declared.name };
}
