import { CronExpression } from '../../calendar/cron-expression.js';
import { notBeforeHour } from '../../calendar/schedule.js';
import { closedBy, hasWindow, nextOpening } from '../../calendar/window.js';
import type { Zone } from '../../calendar/zone.js';
import { formatDuration } from '../../common/duration.js';
import type { Task } from '../../tasks/task.js';
import { type Claim, scheduleOf } from '../work.js';

export interface Skip {
  message: string;
  /** When the run is not dropped, but waits for its window to open. */
  postponeUntil?: number;
}

/** Whether the calendar rules out a run that has just been claimed. */
export function calendarSkip(task: Task, claim: Claim, zone: Zone): Skip | undefined {
  const { dueAt, startedAt: now } = claim;
  const cron = scheduleOf(claim)?.cron;
  const matchFrom = (instant: number) => CronExpression.of(cron!).next(Math.ceil(instant) - 1, zone);

  if (task.missed) {
    const floor = notBeforeHour(dueAt, task.minHour, zone);
    const lateness = now - (claim.kind === 'once' ? nextOpening(task, floor, zone) : floor);
    // Missed matches collapse into one run, which is only as late as the last of them.
    if (lateness > task.missed.skipAfter && !(cron && matchFrom(now - task.missed.skipAfter) <= now)) {
      return { message: `It was ${formatDuration(lateness, 2)} late, more than missed.skipAfter allows.` };
    }
  }

  if (!hasWindow(task)) return undefined;
  if (cron && claim.scheduledFor === null) {
    let match = dueAt;
    while (match <= now && closedBy(task, match, zone)) match = matchFrom(nextOpening(task, match, zone));
    if (match > now) return { message: `The ${closedBy(task, dueAt, zone)} option excludes this time.` };
  }
  // This run is owed. Dropping it would lose it, and would leave a daily interval outside its window for ever.
  const rule = closedBy(task, now, zone);
  if (!rule) return undefined;
  const postponeUntil = nextOpening(task, now, zone);
  return {
    message: `The ${rule} option excludes this time, so it waits until ${new Date(postponeUntil).toISOString()}.`,
    postponeUntil,
  };
}
