import type { Statement } from '../../database/sql.js';
import type { RunNowResult, RunOptions } from '../../scheduler/lazy-cron.service.js';
import type { PassResult } from '../../scheduler/triggers/pass.js';
import type { RunData } from '../../tasks/active-run.js';
import type { RunOutcome } from '../../tasks/task-run.js';
import type { Thrown } from './channel.js';

/** The worker's end of a pipe that only closes, and so tells it that its parent is gone. */
export const LIFELINE_FD = 4;

/** What a parent asks of a pool worker. */
export interface WorkerApi {
  /** Resolves with whether the handler took the run's signal. */
  run(data: RunData): Promise<boolean>;
  abort(outcome: RunOutcome, message: string): void;
  /** Closes the app and exits. */
  close(): Promise<void>;
}

/** What a worker tells its parent about itself. */
export interface WorkerReports {
  ready(): void;
  output(text: string): void;
  /** It is about to exit because of this. */
  dying(thrown: Thrown): void;
}

/** What a worker asks of its parent, in place of opening the database itself. */
export interface ParentApi {
  /** `transaction` is a number that the worker has passed to `begin`. */
  query(statement: string | Statement, values?: unknown[], transaction?: number): Promise<unknown[]>;
  begin(transaction: number): Promise<void>;
  end(transaction: number, commit: boolean): Promise<void>;
  due(name: string, kind: string, at: number): void;
  changed(): void;
  run(options?: RunOptions): Promise<PassResult>;
  runNow(name: string): Promise<RunNowResult>;
}
