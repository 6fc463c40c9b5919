import { format } from 'node:util';
import { Logger } from '@nestjs/common';
import { withoutCapture } from './output-capture.js';
import { RunOutput } from './run-output.js';
import type { RunOutcome, TaskRun, Trigger } from './task-run.js';

const LATEST_DATE = 8.64e15;

/** A run as plain data, which can cross to another process. */
export interface RunData {
  name: string;
  key: string | null;
  /** JSON. */
  payload: string | null;
  attempt: number;
  scheduledFor: number;
  trigger: Trigger;
  /** By the local clock; `null` for none. */
  deadline: number | null;
}

/** The reason on a run's signal. `outcome` is what the run is recorded as if it stops because of it. */
export class RunAbortedError extends Error {
  override readonly name = 'AbortError';

  constructor(
    readonly outcome: RunOutcome,
    message: string,
  ) {
    super(message);
  }
}

/** The `TaskRun` that a handler gets. What is costly to make is made when first asked for. */
export class ActiveRun implements TaskRun {
  readonly name: string;
  readonly key: string | undefined;
  readonly payload: unknown;
  readonly attempt: number;
  readonly scheduledFor: Date;
  readonly trigger: Trigger;
  readonly #data: RunData;
  #controller?: AbortController;
  #abortReason?: RunAbortedError;
  #abortListener?: (reason: RunAbortedError) => void;
  #output?: RunOutput;

  constructor(data: RunData) {
    this.#data = data;
    this.name = data.name;
    this.key = data.key ?? undefined;
    this.payload = data.payload === null ? undefined : JSON.parse(data.payload);
    this.attempt = data.attempt;
    this.scheduledFor = new Date(data.scheduledFor);
    this.trigger = data.trigger;
  }

  get data(): RunData {
    return this.#data;
  }

  get deadline(): Date {
    return new Date(this.#data.deadline ?? LATEST_DATE);
  }

  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController();
      if (this.#abortReason) this.#controller.abort(this.#abortReason);
    }
    return this.#controller.signal;
  }

  get log(): TaskRun['log'] {
    return (...values) => {
      const line = format(...values);
      this.record(`${line}\n`);
      withoutCapture(() => Logger.log(line, this.name));
    };
  }

  get abortReason(): RunAbortedError | undefined {
    return this.#abortReason;
  }

  /** A handler that never took the signal cannot have returned early because of it. */
  get watchesSignal(): boolean {
    return this.#controller !== undefined;
  }

  get output(): RunOutput {
    return (this.#output ??= new RunOutput());
  }

  get outputLength(): number {
    return this.#output?.written ?? 0;
  }

  record(text: string): void {
    this.output.write(text);
  }

  /** For the executor, which must hear of an abort without counting as a watcher of the signal. */
  onAbort(listener: (reason: RunAbortedError) => void): void {
    this.#abortListener = listener;
    if (this.#abortReason) listener(this.#abortReason);
  }

  abort(outcome: RunOutcome, message: string): void {
    if (this.#abortReason) return;
    this.#abortReason = new RunAbortedError(outcome, message);
    this.#controller?.abort(this.#abortReason);
    this.#abortListener?.(this.#abortReason);
  }
}
