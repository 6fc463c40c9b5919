import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable, Logger } from '@nestjs/common';
import { Zone } from '../../calendar/zone.js';
import { backoff, withJitter } from '../../common/backoff.js';
import { Clock } from '../../common/clock.js';
import { SECOND } from '../../common/duration.js';
import { LAZY_CRON_OPTIONS } from '../../common/options.token.js';
import { oneLine, printable } from '../../common/text.js';
import { settlesWithin } from '../../common/timers.js';
import { Settings } from '../../settings/settings.service.js';
import { ActiveRun } from '../../tasks/active-run.js';
import type { Relay } from '../../tasks/task-executor.js';
import { FAILURES, type RunResult, type Trigger } from '../../tasks/task-run.js';
import type { Task } from '../../tasks/task.js';
import { ClaimStore } from '../claims/claim.store.js';
import { type Completion, CompletionStore } from '../claims/completion.store.js';
import { type Lease, Leases } from '../claims/leases.service.js';
import { OutageLog } from '../outage-log.service.js';
import { SchedulerEvents } from '../scheduler-events.service.js';
import type { SchedulerOptions } from '../scheduler.options.js';
import { type Claim, orNull, scheduleOf } from '../work.js';
import { Performer } from './performer.service.js';
import { RunHooks } from './run-hooks.service.js';
import { inRunSpan } from './run-span.js';
import { sequelOf } from './sequel.policy.js';

/** After the abort, how long shutdown gives handlers to notice it. */
const ABORT_GRACE = 2 * SECOND;
const SHUTTING_DOWN = 'The process is shutting down.';

/** What the runs of one claim statement share. */
export interface Launch {
  trigger: Trigger;
  /** The end of the pass's budget, by the local clock. */
  until: number;
  /** When the claim was sent, by `performance.now()`. */
  claimedAt: number;
  /** What to wait for before the runs start. */
  after?: Promise<void>;
  /** The handler has ended, so its slot is free. */
  onFreed(task: Task, claim: Claim): void;
  /** The row is free again, and due at `at`. `requested` if that was asked for during the run. */
  onDue(claim: Claim, at: number, requested: boolean): void;
}

/** The runs in progress, each from its claim to its written completion. */
@Injectable()
export class Runs {
  private readonly logger = new Logger('LazyCron');
  private active = 0;
  private idle?: PromiseWithResolvers<void>;
  private abandoned = false;

  constructor(
    @Inject(LAZY_CRON_OPTIONS) private readonly options: SchedulerOptions,
    private readonly performer: Performer,
    private readonly leases: Leases,
    private readonly claims: ClaimStore,
    private readonly completions: CompletionStore,
    private readonly hooks: RunHooks,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly events: SchedulerEvents,
    private readonly outage: OutageLog,
  ) {}

  /** Offers a claim to an executor that runs it elsewhere, and starts it here if that declines. */
  async relay(executor: Relay, task: Task, claim: Claim, launch: Launch): Promise<RunResult | undefined> {
    this.active++;
    const gone = await executor.handOff(claim);
    if (gone) launch.onFreed(task, claim);
    const started = gone ? undefined : this.start(task, claim, launch);
    this.ended();
    return started;
  }

  /** Never rejects. */
  async start(task: Task, claim: Claim, launch: Launch): Promise<RunResult> {
    this.active++;
    await launch.after;
    const { name, key, payload, attempt, dueAt, startedAt } = claim;
    const { trigger } = launch;
    const deadline = orNull(Math.min(launch.until, Date.now() + (task.timeout ?? Infinity)));
    const run = new ActiveRun({
      name,
      key,
      payload,
      attempt,
      scheduledFor: claim.scheduledFor ?? dueAt,
      trigger,
      deadline,
    });
    // Its claim was answered after shutdown had stopped waiting.
    if (this.abandoned) run.abort('interrupted', SHUTTING_DOWN);
    const lease = this.leases.hold(claim, run, launch.claimedAt);
    const zone = Zone.of(scheduleOf(claim)?.timeZone ?? task.timeZone ?? this.settings.timeZone);

    const { outcome, error, message, postponeUntil, provider, straggler } = await inRunSpan(claim, trigger, () =>
      this.performer.perform(task, claim, run, zone),
    );
    launch.onFreed(task, claim);
    const finishedAt = this.clock.nowAfter(startedAt, launch.claimedAt);
    const sequel = sequelOf(task, claim, { outcome, finishedAt, postponeUntil }, zone);
    const output = run.outputLength > 0 ? run.output.toString() : undefined;
    const superseded = lease.lost;
    const keepLease = straggler !== undefined;

    const requestedAt = await this.write({ claim, outcome, finishedAt, message, output, sequel, keepLease });
    const free = () => {
      this.leases.drop(lease);
      const at = requestedAt ?? sequel?.nextRunAt ?? Infinity;
      if (at < Infinity) launch.onDue(claim, at, requestedAt !== undefined);
    };
    if (straggler) void this.outwait(straggler, task, lease).then(free);
    else free();

    const result: RunResult = {
      name,
      key: run.key,
      payload: run.payload,
      attempt,
      scheduledFor: run.scheduledFor,
      trigger,
      outcome,
      startedAt: new Date(startedAt),
      durationMs: finishedAt - startedAt,
      latenessMs: Math.max(0, startedAt - dueAt),
      error,
      message,
      output,
      willRetry: sequel?.retrying === true && requestedAt !== Infinity,
    };
    // Whoever took the row over has reported this run already.
    if (!superseded) {
      if (FAILURES.includes(outcome)) this.logFailure(result);
      this.events.emit('ended', result, task);
      if (outcome !== 'skipped' && this.hooks.any(task)) await this.hooks.after(task, result, provider, run);
    }
    this.ended();
    return result;
  }

  /** Waits for the runs, then aborts them. One that ignores the abort keeps its lease until that expires. */
  async drain(): Promise<void> {
    const { promise } = (this.idle = Promise.withResolvers());
    if (this.active > 0 && !(await settlesWithin(promise, this.options.shutdownTimeout))) {
      this.leases.abortAll('interrupted', SHUTTING_DOWN);
      if (!(await settlesWithin(promise, ABORT_GRACE))) {
        this.logger.warn(`Shutting down with ${this.active} run(s) unfinished. They count as crashed after one lease.`);
      }
    }
    this.abandoned = true;
    this.leases.stop();
  }

  private ended(): void {
    if (--this.active === 0) this.idle?.resolve();
  }

  private async write(completion: Completion): Promise<number | undefined> {
    for (let failures = 1; !this.abandoned; failures++) {
      try {
        return await this.completions.complete(completion);
      } catch (error) {
        this.outage.failed(error);
        await sleep(withJitter(backoff(failures, 100, Math.min(this.options.lease / 3, 5 * SECOND))));
      }
    }
    return undefined;
  }

  /**
   * JavaScript cannot be stopped from outside. A handler that ignores its timeout keeps the lease for a while, so that
   * a slow one does not overlap the next run, and then loses it, so that a hung one does not stop the task for ever.
   */
  private async outwait(straggler: Promise<unknown>, task: Task, { claim }: Lease): Promise<void> {
    await settlesWithin(straggler, Math.max(this.options.lease, task.timeout ?? 0), { keepAlive: false });
    // Failing that, it expires.
    if (!this.abandoned) await this.claims.release(claim).catch(() => {});
  }

  private logFailure({ name, key, outcome, message = '', willRetry }: RunResult): void {
    const [first = '', ...stack] = message.split('\n');
    const what = `Task "${name}"${key ? ` (${key})` : ''} ${outcome.replace('_', ' ')}${willRetry ? ', and will be retried' : ''}`;
    this.logger.error(`${what}: ${oneLine(first).slice(0, 500)}`, ...(stack.length > 0 ? [printable(message)] : []));
  }
}
