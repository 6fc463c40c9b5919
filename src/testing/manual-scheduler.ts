import type { InjectionToken } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { z } from 'zod';
import { check } from '../common/check.js';
import { Clock } from '../common/clock.js';
import type { Duration } from '../common/duration.js';
import { ConflictError, InvalidInputError } from '../common/errors.js';
import { duration } from '../common/fields.js';
import { LAZY_CRON_OPTIONS } from '../common/options.token.js';
import { LONGEST_TIMER } from '../common/timers.js';
import { IN_MEMORY } from '../database/target.js';
import { checkOptions, GIVEN_OPTIONS, type LazyCronOptions } from '../lazy-cron.options.js';
import { DueBoard } from '../scheduler/due/due-board.service.js';
import { HOUSEKEEPING } from '../scheduler/history/housekeeping.service.js';
import { Runner } from '../scheduler/runner.service.js';
import { SchedulerEvents } from '../scheduler/scheduler-events.service.js';
import { Settings } from '../settings/settings.service.js';
import type { RunResult } from '../tasks/task-run.js';
import { ManualClock } from './manual-clock.js';

const instantField = z.coerce.date<Date | string>({ error: 'must be a Date or an ISO string' });

export interface ManualSchedulerOptions {
  /** Where the clock starts. Default: the real time. */
  now?: Date | string;
  /** Replaces options of the app's `LazyCronModule`, such as `timeZone`, or `database` to use a server. */
  options?: LazyCronOptions;
}

/** What is needed of the result of `Test.createTestingModule()`. */
interface Builder {
  overrideProvider(token: InjectionToken): {
    useValue(value: unknown): unknown;
    useFactory(options: { inject: InjectionToken[]; factory: (...injected: never[]) => unknown }): unknown;
  };
}

/** Runs an app's real tasks by a clock that the test moves, on a private database in memory. */
export class ManualScheduler {
  /** Every run so far, oldest first. */
  readonly runs: RunResult[] = [];
  private readonly clock: ManualClock;
  private app?: ModuleRef;

  constructor(private readonly settings: ManualSchedulerOptions = {}) {
    this.clock = new ManualClock(check('ManualScheduler: now', instantField, settings.now ?? new Date()).getTime());
  }

  get now(): Date {
    return new Date(this.clock.time);
  }

  /** Takes over the scheduler of the module that `builder` will compile. */
  attach<T extends Builder>(builder: T): T {
    builder.overrideProvider(Clock).useValue(this.clock);
    builder.overrideProvider(LAZY_CRON_OPTIONS).useFactory({
      inject: [GIVEN_OPTIONS, ModuleRef, SchedulerEvents],
      factory: (given: LazyCronOptions, app: ModuleRef, events: SchedulerEvents) => {
        this.app = app;
        events.on('ended', (result) => this.runs.push(result));
        return checkOptions({
          ...given,
          // In this mode, only the passes that the test asks for start runs.
          mode: 'cron',
          resident: false,
          pool: false,
          database: { embedded: IN_MEMORY },
          migrate: true,
          ...this.settings.options,
          tasks: { ...given.tasks, [HOUSEKEEPING]: { enabled: false }, ...this.settings.options?.tasks },
        });
      },
    });
    return builder;
  }

  /** Moves the clock on, stopping at each instant at which something is due to run it. Resolves with those runs. */
  advance(by: Duration): Promise<RunResult[]> {
    return this.advanceTo(this.after('advance()', by));
  }

  async advanceTo(time: Date | string): Promise<RunResult[]> {
    const end = check('advanceTo(): the time', instantField, time).getTime();
    if (end < this.clock.time) throw new InvalidInputError('advanceTo(): the clock cannot go back.');
    const [runner, board] = [this.get(Runner), this.get(DueBoard)];
    if (this.get(Settings).mode === 'disabled') throw new ConflictError('The mode is disabled, so nothing would run.');
    const first = this.runs.length;
    for (;;) {
      await runner.run(LONGEST_TIMER);
      const next = Math.min(...board.upcoming(this.clock.time).map(({ startAt }) => Math.ceil(startAt)));
      if (next > end && this.clock.time === end) return this.runs.slice(first);
      this.clock.time = Math.min(next, end);
    }
  }

  /** Runs what is due now. */
  runDue(): Promise<RunResult[]> {
    return this.advanceTo(this.now);
  }

  /** Moves the clock on and runs nothing, as if the app were down. */
  skip(by: Duration): void {
    this.clock.time = this.after('skip()', by).getTime();
  }

  private after(method: string, by: Duration): Date {
    return new Date(this.clock.time + check(`${method}: the time`, duration({ min: 0 }), by));
  }

  private get<T>(type: abstract new (...args: never[]) => T): T {
    if (this.app) return this.app.get(type);
    throw new ConflictError(
      'Attach the ManualScheduler to a module that imports LazyCronModule, and compile it, first.',
    );
  }
}
