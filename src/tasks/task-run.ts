/** What started a run. */
export type Trigger = 'request' | 'defer' | 'timer' | 'run' | 'work' | 'manual' | 'queue';

export const RUN_OUTCOMES = [
  'succeeded',
  'failed',
  'timed_out',
  // Its process died, or lost its lease.
  'crashed',
  // Stopped by a shutdown, and handed back as due.
  'interrupted',
  'cancelled',
  'skipped',
] as const;

export type RunOutcome = (typeof RUN_OUTCOMES)[number];

export const FAILURES: readonly RunOutcome[] = ['failed', 'timed_out', 'crashed'];

/** What a task's handler receives. */
export interface TaskRun<Payload = unknown> {
  readonly name: string;
  /** The key given to `schedule()` or `dispatch()`. */
  readonly key: string | undefined;
  readonly payload: Payload;
  /** 1 for the first start of this occurrence. */
  readonly attempt: number;
  /** When this occurrence was due. Retries keep it, so it can serve as an idempotency key. */
  readonly scheduledFor: Date;
  readonly trigger: Trigger;
  /** Aborts on timeout, cancellation, shutdown or the loss of the lease. */
  readonly signal: AbortSignal;
  /** When a batch task should stop: the end of its timeout or its pass's budget. With neither, the latest `Date`. */
  readonly deadline: Date;
  /** Logs as `console.log` formats, to the app's logger and to the run's record. */
  readonly log: (...values: unknown[]) => void;
}

/** A run that has ended, as hooks see it. */
export interface RunResult extends Pick<TaskRun, 'name' | 'key' | 'payload' | 'attempt' | 'scheduledFor' | 'trigger'> {
  readonly outcome: RunOutcome;
  readonly startedAt: Date;
  readonly durationMs: number;
  /** From when this attempt was due to its start. */
  readonly latenessMs: number;
  /** What was thrown, as it was thrown. */
  readonly error: unknown;
  /** The error as it is stored, or why the run was skipped. */
  readonly message: string | undefined;
  readonly output: string | undefined;
  readonly willRetry: boolean;
}
