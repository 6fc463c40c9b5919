import { nextRun } from '../../calendar/schedule.js';
import { closedBy, hasWindow, type Window } from '../../calendar/window.js';
import type { Zone } from '../../calendar/zone.js';
import { backoff } from '../../common/backoff.js';
import { DAY, MINUTE } from '../../common/duration.js';
import { FAILURES, type RunOutcome } from '../../tasks/task-run.js';
import type { Task } from '../../tasks/task.js';
import { type Claim, scheduleOf } from '../work.js';

const FIRST_RETRY = 5 * MINUTE;
const LONGEST_RETRY = 7 * DAY;
/** For work with no regular time to fall back on. */
const DEFAULT_ATTEMPTS = 3;

/** What follows a run. */
export interface Sequel {
  /** `Infinity` when nothing does. */
  nextRunAt: number;
  /** The next run is the same occurrence again. */
  retrying: boolean;
  attempts: number;
  crashes: number;
}

export interface Ending {
  outcome: RunOutcome;
  finishedAt: number;
  /** For a skipped run that is not dropped, but waits for its window. */
  postponeUntil?: number | undefined;
}

/** Decides what follows a run. `undefined` means that a one-off is over and its row can go. */
export function sequelOf(task: Task, claim: Claim, ending: Ending, zone: Zone): Sequel | undefined {
  const { outcome, finishedAt, postponeUntil } = ending;
  const again = (nextRunAt: number, attempts: number): Sequel => {
    return { nextRunAt, retrying: true, attempts, crashes: claim.crashes + Number(outcome === 'crashed') };
  };
  // Neither counts as an attempt. A handed-back run keeps its place in line.
  if (outcome === 'interrupted') return again(claim.dueAt, claim.attempt - 1);
  if (postponeUntil !== undefined) return again(postponeUntil, claim.attempt - 1);

  const failed = FAILURES.includes(outcome);
  if (claim.kind === 'once' && !failed) return undefined;
  const schedule = scheduleOf(claim);
  const regular = schedule ? jittered(task, nextRun(schedule, claim.startedAt, finishedAt, zone), zone) : Infinity;
  const retry = failed ? retryAt(task, claim, ending, regular) : Infinity;
  if (retry < regular) return again(retry, claim.attempt);
  // A one-off that has failed for good keeps its count, for the operator to see.
  return { nextRunAt: regular, retrying: false, attempts: claim.kind === 'once' ? claim.attempt : 0, crashes: 0 };
}

/** The delay is left out where it would move a run into or out of its window. */
export function jittered(task: Pick<Task, 'jitter'> & Window, instant: number, zone: Zone): number {
  if (!task.jitter || instant === Infinity) return instant;
  const delayed = instant + Math.floor(Math.random() * task.jitter);
  return hasWindow(task) && (closedBy(task, instant, zone) ?? closedBy(task, delayed, zone)) ? instant : delayed;
}

function retryAt({ retry }: Task, claim: Claim, { outcome, finishedAt }: Ending, regular: number): number {
  if (retry === false) return Infinity;
  const { attempts = regular === Infinity ? DEFAULT_ATTEMPTS : Infinity, delay = FIRST_RETRY } =
    typeof retry === 'object' ? retry : {};
  if (claim.attempt >= attempts) return Infinity;
  if (outcome === 'crashed' && claim.crashes === 0) return claim.dueAt;
  // A second crash ends a recurring occurrence, so that a task which kills its process cannot do so in a loop.
  const retries = claim.kind === 'once' || (retry !== undefined && outcome !== 'crashed');
  return retries ? finishedAt + backoff(claim.attempt, delay, Math.max(delay, LONGEST_RETRY)) : Infinity;
}
