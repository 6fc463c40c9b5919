import { hash, randomUUID } from 'node:crypto';
import { Inject, Injectable, Logger } from '@nestjs/common';
import type { Worker } from 'bullmq';
import { Batcher } from '../common/batcher.js';
import { Clock } from '../common/clock.js';
import { SECOND } from '../common/duration.js';
import { processRole } from '../common/process-role.js';
import { settlesWithin } from '../common/timers.js';
import { Broadcast } from '../database/broadcast.service.js';
import type { QueuedRun } from '../scheduler/claims/claim.store.js';
import { Claimer } from '../scheduler/claims/claimer.service.js';
import { DueBoard } from '../scheduler/due/due-board.service.js';
import { Lifecycle } from '../scheduler/lifecycle.service.js';
import { Runner } from '../scheduler/runner.service.js';
import { SchedulerEvents } from '../scheduler/scheduler-events.service.js';
import { Settings } from '../settings/settings.service.js';
import { LazyCronRegistry } from '../tasks/registry.service.js';
import { Broker } from './broker.service.js';
import { isQueueable } from './queue.executor.js';
import { QUEUE_OPTIONS, type QueueSettings } from './queue.options.js';
import { QueueStore } from './queue.store.js';

const CLOSE_PATIENCE = 2 * SECOND;

/**
 * Takes jobs, and runs them as any claimed run is run. Workers with the same tasks share one queue, so that none gets
 * a job that it has no handler for.
 */
@Injectable()
export class QueueWorker {
  private readonly id = randomUUID();
  private readonly pickUps = new Batcher(async (runs: QueuedRun[]) => {
    const claims = await this.claimer.claimQueued(runs);
    const byJob = new Map(claims.map((claim) => [claim.queueJob, claim]));
    return runs.map(({ job }) => {
      const claim = byJob.get(job);
      // A job that is delivered twice in one batch gets the claim once.
      byJob.delete(job);
      return claim;
    });
  });
  private worker?: Worker<QueuedRun>;
  private timer?: NodeJS.Timeout;
  private tasks: string[] = [];
  private offered: string[] = [];
  private beating?: Promise<boolean>;
  private leaving?: Promise<unknown>;
  private stopping = false;

  constructor(
    @Inject(QUEUE_OPTIONS) private readonly options: QueueSettings,
    private readonly broker: Broker,
    private readonly store: QueueStore,
    private readonly claimer: Claimer,
    private readonly runner: Runner,
    private readonly board: DueBoard,
    private readonly registry: LazyCronRegistry,
    private readonly settings: Settings,
    private readonly broadcast: Broadcast,
    private readonly clock: Clock,
    lifecycle: Lifecycle,
    events: SchedulerEvents,
  ) {
    events.on('started', () => options.worker && processRole() === 'app' && !lifecycle.isDormant && this.start());
    events.on('working', () => options.worker !== false && this.start());
    events.on('refreshed', () => this.worker && this.offer().join() !== this.offered.join() && void this.beat());
    events.on('stopping', () => {
      this.stopping = true;
      clearTimeout(this.timer);
      this.worker?.pause(true).catch(() => {});
      // Before the drain, so that nothing more is sent this way.
      if (this.worker) this.leaving = this.leave();
    });
    lifecycle.onStop(() => this.close());
  }

  private start(): void {
    this.tasks = this.registry
      .all()
      .filter((task) => isQueueable(task) && task.runsHere)
      .map(({ name }) => name)
      .sort();
    void this.keepBeating();
  }

  private async keepBeating(): Promise<void> {
    const seen = await this.beat();
    if (this.stopping) return;
    this.timer = setTimeout(() => void this.keepBeating(), seen ? this.options.workerTimeout / 5 : SECOND);
  }

  /** Says which tasks this worker would start now. Resolves with whether that was stored. */
  private beat(): Promise<boolean> {
    const done = (stored: boolean) => () => {
      this.beating = undefined;
      return stored;
    };
    return (this.beating ??= this.advertise().then(done(true), done(false)));
  }

  private async advertise(): Promise<void> {
    const queue = this.worker?.name ?? (await this.queueName());
    // A worker that cannot reach the queue must not look live, or jobs would wait for it.
    await this.broker.ping(queue);
    if (this.stopping) return;
    if (!this.worker) {
      this.worker = this.broker.consume(queue, (run) => this.process(run));
      Logger.log(`Taking jobs for ${this.tasks.length} task(s) from the queue.`, 'LazyCron');
    }
    const offered = this.offer();
    await this.store.seeWorker(this.id, queue, offered);
    this.offered = offered;
  }

  private async queueName(): Promise<string> {
    return `lazy-cron-${hash('sha256', [await this.store.installId(), ...this.tasks].join('\n')).slice(0, 16)}`;
  }

  private offer(): string[] {
    return this.tasks.filter((name) => this.wouldStart(name));
  }

  private wouldStart(name: string): boolean {
    return !this.stopping && this.settings.mode !== 'disabled' && !this.board.isHeld(this.registry.get(name));
  }

  private async process(run: QueuedRun): Promise<void> {
    if (!this.wouldStart(run.name)) {
      if (this.offered.includes(run.name)) await this.beat();
      await this.store.makeDueAgain(run.id, run.job);
      return this.runner.announce(run, this.clock.now());
    }
    const claim = run.keyed ? (await this.claimer.claimQueued([run]))[0] : await this.pickUps.add(run);
    if (claim) await this.runner.runQueued(claim);
  }

  private async leave(): Promise<void> {
    await this.beating;
    // Failing that, it stops counting as live after `workerTimeout`.
    await this.store.removeWorker(this.id, this.tasks).catch(() => {});
    this.broadcast.announceChange();
  }

  private async close(): Promise<void> {
    await settlesWithin(Promise.all([this.leaving, this.worker?.close(true)]), CLOSE_PATIENCE);
    await this.broker.close();
  }
}
