import type { Mode } from '../../settings/mode.js';
import { FAILURES, type RunResult, type Trigger } from '../../tasks/task-run.js';
import { HOUSEKEEPING } from '../history/housekeeping.service.js';

export type PassTrigger = Exclude<Trigger, 'manual' | 'queue'>;

/** The modes in which each trigger starts runs. */
export const RUNS_IN: Record<PassTrigger, readonly Mode[]> = {
  request: ['auto'],
  defer: ['auto'],
  timer: ['auto'],
  run: ['auto', 'cron'],
  work: ['auto', 'cron'],
};

/** What `run()` did. The package's own housekeeping is left out, unless it failed. */
export interface PassResult {
  /** A task's name for each run that started. */
  ran: string[];
  /** Those of `ran` that threw, timed out or had crashed. */
  failed: string[];
  /** The tasks that were still due when the budget ran out. */
  remaining: string[];
  /** A task's name for each run that went to a queue worker. */
  queued: string[];
  /** Each run in detail, skipped ones too. */
  runs: Pick<RunResult, 'name' | 'key' | 'outcome' | 'durationMs' | 'message'>[];
}

export function emptyPass(): PassResult {
  return { ran: [], failed: [], remaining: [], queued: [], runs: [] };
}

/** A permission to start runs, which lasts until its budget ends or nothing is left to do. */
export class Pass {
  /** Recurring work that comes due later belongs to the next pass. `undefined` until the database's time is read. */
  dueBy: number | undefined;
  /** By the local clock. `Infinity` for a resident process, whose pass never ends. */
  until = 0;
  inFlight = 0;
  failure?: { error: unknown };
  private readonly ended = Promise.withResolvers<PassResult>();
  private readonly result = emptyPass();

  constructor(readonly trigger: PassTrigger) {
    this.dueBy = this.isAwaited ? undefined : Infinity;
  }

  /** Whether a caller wants its result, and its error. */
  get isAwaited(): boolean {
    return this.trigger === 'run';
  }

  get done(): Promise<PassResult> {
    return this.ended.promise;
  }

  mayStart(mode: Mode): boolean {
    return !this.failure && Date.now() < this.until && RUNS_IN[this.trigger].includes(mode);
  }

  record({ name, key, outcome, durationMs, message }: RunResult): void {
    const failed = FAILURES.includes(outcome);
    if (!this.isAwaited || (name === HOUSEKEEPING && !failed)) return;
    this.result.runs.push({ name, key, outcome, durationMs, message });
    if (outcome !== 'skipped') this.result.ran.push(name);
    if (failed) this.result.failed.push(name);
  }

  recordQueued(name: string): void {
    if (this.isAwaited) this.result.queued.push(name);
  }

  end(remaining: string[]): void {
    this.result.remaining = [...new Set(remaining)].filter((name) => name !== HOUSEKEEPING);
    if (this.failure && this.isAwaited) this.ended.reject(this.failure.error);
    else this.ended.resolve(this.result);
  }
}
