import cronstrue from 'cronstrue';
import { formatDuration } from '../common/duration.js';
import type { Schedule } from './schedule.js';
import { formatTimeOfDay, formatWeekday, type TimeRange, type Window } from './window.js';

/** A schedule in words, such as `Every 1d, not before 08:00`. */
export function describeSchedule(schedule: Schedule | null, window: Window = {}): string {
  const range = (times: TimeRange) => times.map(formatTimeOfDay).join(' and ');
  const parts = [
    recurrence(schedule ?? {}),
    schedule?.minHour && `not before ${String(schedule.minHour).padStart(2, '0')}:00`,
    window.between && `between ${range(window.between)}`,
    window.unlessBetween && `not between ${range(window.unlessBetween)}`,
    window.days && `on ${window.days.map(formatWeekday).join(', ')}`,
  ];
  return parts.filter(Boolean).join(', ');
}

function recurrence({ every, cron, at }: Schedule): string {
  if (every !== undefined) return `Every ${formatDuration(every)}`;
  if (at !== undefined) return `Once, at ${new Date(at).toISOString()}`;
  if (cron === undefined) return 'On demand';
  try {
    return cronstrue.toString(cron, { use24HourTimeFormat: true });
  } catch {
    // Croner accepts a few forms that cronstrue cannot put in words.
    return cron;
  }
}
