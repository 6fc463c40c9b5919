import type { Schedule } from '../../calendar/schedule.js';
import type { Task } from '../../tasks/task.js';

/** What is stored of a declared task, so that any process can list it and edit its interval. */
export type Definition = Pick<
  Task,
  | 'schedule'
  | 'description'
  | 'source'
  | 'enabled'
  | 'minHour'
  | 'between'
  | 'unlessBetween'
  | 'days'
  | 'environments'
  | 'everyProcess'
  | 'evenInMaintenance'
  | 'system'
  | 'runsHere'
> & { timeZone: string };

export function definitionOf(task: Task, siteZone: string): Definition {
  const { description, source, enabled, minHour, between, unlessBetween, days, environments } = task;
  const { everyProcess, evenInMaintenance, system, runsHere, timeZone = siteZone } = task;
  // The site's zone is written in, so that changing it counts as changing the schedule.
  const zoned = task.schedule?.cron !== undefined || minHour !== undefined;
  const schedule = task.schedule && { ...task.schedule, timeZone: zoned ? timeZone : undefined };
  const display = { description, source, timeZone, minHour, between, unlessBetween, days, environments };
  return { schedule, enabled, everyProcess, evenInMaintenance, system, runsHere, ...display };
}

/** The schedule in force, given an operator's interval. */
export function effectiveSchedule(definition: Definition, everyOverride: number | null): Schedule | null {
  const { schedule, minHour, timeZone } = definition;
  return everyOverride === null ? schedule : { every: everyOverride, timeZone, minHour };
}

/** The declared row's `schedule`. For an `everyProcess` task, each replica's own row has it instead. */
export function declaredSchedule(definition: Definition, everyOverride: number | null): string | null {
  const schedule = definition.everyProcess ? null : effectiveSchedule(definition, everyOverride);
  return schedule && JSON.stringify(schedule);
}
