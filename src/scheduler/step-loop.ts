import { AsyncLocalStorage } from 'node:async_hooks';
import { backoff, withJitter } from '../common/backoff.js';
import { SECOND } from '../common/duration.js';
import { afterMicrotasks } from '../common/timers.js';

const PAUSE = { first: 200, max: 5 * SECOND };

export interface Steps {
  /** Does the next thing, and resolves with whether there was one. */
  next(): Promise<boolean>;
  onFailure(error: unknown): void;
  onIdle(): void;
}

/** Takes steps one at a time until there is none left, and pauses for longer after each failure in a row. */
export class StepLoop {
  /** Runs a function in the async context of boot. Tasks must not inherit that of whichever request ticked them. */
  readonly detached = AsyncLocalStorage.snapshot();
  /** `undefined` while it is idle. */
  running?: Promise<void>;
  failures = 0;
  private kicked = false;
  /** By `performance.now()`. */
  private pausedUntil = -Infinity;

  constructor(private readonly steps: Steps) {}

  /** Milliseconds that are left of the pause. */
  get pause(): number {
    return Math.max(0, this.pausedUntil - performance.now());
  }

  endPause(): void {
    this.pausedUntil = -Infinity;
  }

  /** Has it look again. Calls in one tick coalesce. */
  kick(): void {
    if (this.kicked) return;
    this.kicked = true;
    this.running ??= this.detached(() => this.loop());
  }

  /** Only while it is idle: no step is taken until `work` has settled. */
  takeTurn(work: () => Promise<void>): void {
    this.running = this.detached(() =>
      work()
        .catch((error) => this.fail(error))
        .then(() => this.loop()),
    );
  }

  private async loop(): Promise<void> {
    while (this.kicked) {
      await new Promise<void>(afterMicrotasks);
      this.kicked = false;
      try {
        if (this.pause === 0 && (await this.steps.next())) this.kicked = true;
      } catch (error) {
        this.fail(error);
      }
    }
    this.running = undefined;
    this.steps.onIdle();
  }

  private fail(error: unknown): void {
    this.pausedUntil = performance.now() + withJitter(backoff(++this.failures, PAUSE.first, PAUSE.max));
    this.steps.onFailure(error);
  }
}
