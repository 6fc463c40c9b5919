import { notBeforeHour } from '../calendar/schedule.js';
import { nextOpening } from '../calendar/window.js';
import { Zone } from '../calendar/zone.js';
import { formatDuration, HOUR } from '../common/duration.js';
import { count } from '../common/text.js';
import type { Mode } from '../settings/mode.js';
import type { HealthOptions, TaskTrouble } from './health.options.js';
import type { TaskState } from './task-state.store.js';

/** Declarations are renewed twice an hour by any process that ticks. */
const RETIRED_AFTER = 2 * HOUR;

export interface Circumstances {
  mode: Mode;
  maintenance: boolean;
  /** Whether this process has the task's handler. */
  handled: boolean;
}

/** Why a task is deliberately not being started, if it is not. */
export function holdOf(state: TaskState, { mode, maintenance, handled }: Circumstances): string | undefined {
  const { definition, enabledOverride, now } = state;
  if (!handled && now - state.seenAt > RETIRED_AFTER) return 'No running process has its handler.';
  if (enabledOverride === false) return 'An operator disabled it.';
  if (!(enabledOverride ?? definition.enabled)) return 'It is declared with enabled: false.';
  if (!definition.runsHere) return `It runs only where NODE_ENV is ${definition.environments?.join(' or ')}.`;
  if (mode === 'disabled') return 'The mode is disabled.';
  if (maintenance && !definition.evenInMaintenance) return 'Maintenance is on.';
  return undefined;
}

/** What is wrong with a task. One that is held on purpose is not in trouble. */
export function troubleOf(
  state: TaskState,
  circumstances: Circumstances,
  limits: HealthOptions['health'],
): TaskTrouble | undefined {
  const { name, definition, earliestDueAt, failures, now } = state;
  if (holdOf(state, circumstances)) return undefined;
  if (failures >= limits.failures)
    return { name, problem: 'failing', detail: `Its last ${count(failures, 'run')} failed.` };
  if (earliestDueAt === null) return undefined;
  const zone = Zone.of(definition.timeZone);
  const waited = now - nextOpening(definition, notBeforeHour(earliestDueAt, definition.minHour, zone), zone);
  if (waited <= limits.overdueAfter) return undefined;
  return { name, problem: 'overdue', detail: `It has been due for ${formatDuration(waited, 2)}.` };
}
