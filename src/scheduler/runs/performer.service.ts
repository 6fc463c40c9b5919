import { Injectable } from '@nestjs/common';
import type { Zone } from '../../calendar/zone.js';
import { formatDuration } from '../../common/duration.js';
import { settlesWithin } from '../../common/timers.js';
import type { ActiveRun } from '../../tasks/active-run.js';
import { IN_PROCESS, TaskExecutors } from '../../tasks/task-executor.js';
import type { RunOutcome } from '../../tasks/task-run.js';
import type { Task } from '../../tasks/task.js';
import { describeThrown } from '../../tasks/thrown.js';
import type { Claim } from '../work.js';
import { RunHooks } from './run-hooks.service.js';
import { calendarSkip } from './skip.policy.js';

/** How a run ended. */
export interface Performance {
  outcome: RunOutcome;
  error?: unknown;
  message?: string;
  postponeUntil?: number;
  provider?: object | undefined;
  /** The handler, when it is still going after its timeout. */
  straggler?: Promise<unknown> | undefined;
}

/** Takes one claimed run through its conditions, its `before` hooks and its handler. It never throws. */
@Injectable()
export class Performer {
  constructor(
    private readonly executors: TaskExecutors,
    private readonly hooks: RunHooks,
  ) {}

  async perform(task: Task, claim: Claim, run: ActiveRun, zone: Zone): Promise<Performance> {
    let provider: object | undefined;
    let straggler: Promise<unknown> | undefined;
    const { timeout } = task;
    const timed = <T>(work: T | Promise<T>): T | Promise<T> => {
      if (timeout === undefined) return work;
      const running = Promise.resolve(work);
      return settlesWithin(running, timeout).then((inTime) => {
        if (inTime) return running;
        straggler = running;
        run.abort('timed_out', `The run timed out after ${formatDuration(timeout)}.`);
        throw run.abortReason!;
      });
    };

    try {
      const forced = run.trigger === 'manual';
      const skip = forced || claim.cutOff ? undefined : calendarSkip(task, claim, zone);
      if (skip) return { outcome: 'skipped', ...skip };

      const executor = this.executors.for(task);
      const hasCallbacks = task.when ?? task.skip ?? this.hooks.any(task);
      const instance = executor === IN_PROCESS || hasCallbacks ? task.provider?.(run) : undefined;
      provider = instance instanceof Promise ? await timed(instance as Promise<object>) : instance;
      if (claim.cutOff) return { ...crash(), provider };
      if (!forced && task.when && !(await timed(task.when(provider, run)))) return skipped('when returned false.');
      if (!forced && task.skip && (await timed(task.skip(provider, run)))) return skipped('skip returned true.');
      if (this.hooks.any(task)) await this.hooks.before(task, run, provider);

      if (run.abortReason) throw run.abortReason;
      if (executor.prepare) await executor.prepare(run);
      await timed(executor.execute(task, run, provider));
      // It may have returned early, so it does not count as done.
      if (run.abortReason && run.watchesSignal) throw run.abortReason;
      return { outcome: 'succeeded', provider };
    } catch (error) {
      if (claim.cutOff) return crash();
      const reason = run.abortReason;
      if (reason) return { outcome: reason.outcome, error: reason, message: reason.message, provider, straggler };
      return { outcome: 'failed', error, message: describeThrown(error), provider };
    }
  }
}

function skipped(message: string): Performance {
  return { outcome: 'skipped', message };
}

function crash(): Performance {
  const error = new Error('The process that ran it died or stopped answering.');
  return { outcome: 'crashed', error, message: error.message };
}
