import { AsyncLocalStorage } from 'node:async_hooks';
import { Injectable } from '@nestjs/common';
import { backoff, withJitter } from '../common/backoff.js';
import { Clock } from '../common/clock.js';
import { SECOND } from '../common/duration.js';
import { UnavailableError } from '../common/errors.js';
import { afterMicrotasks, LONGEST_TIMER, settlesWithin } from '../common/timers.js';
import { Broadcast } from '../database/broadcast.service.js';
import { Settings } from '../settings/settings.service.js';
import { LazyCronRegistry } from '../tasks/registry.service.js';
import { TaskExecutors } from '../tasks/task-executor.js';
import type { RunResult, Trigger } from '../tasks/task-run.js';
import type { Task } from '../tasks/task.js';
import { Claimer } from './claims/claimer.service.js';
import { Slots } from './claims/slots.service.js';
import { Declarations } from './declared/declarations.service.js';
import { DueBoard, type Upcoming } from './due/due-board.service.js';
import { OutageLog } from './outage-log.service.js';
import { type Launch, Runs } from './runs/runs.service.js';
import { SchedulerEvents } from './scheduler-events.service.js';
import { Pass, type PassResult, type PassTrigger, RUNS_IN } from './triggers/pass.js';
import { type Claim, isStored, type Line } from './work.js';

/** The budget of a pass that traffic or `deferTaskNow` starts. */
const BACKGROUND_BUDGET = 5 * SECOND;
const OUTAGE_BACKOFF = { first: 200, max: 5 * SECOND };

/** The one loop that claims what is due and starts it, for as long as any pass is open. */
@Injectable()
export class Runner {
  /** Tasks must not inherit the async context of whichever request happened to tick them. */
  private readonly atBoot = AsyncLocalStorage.snapshot();
  private readonly passes = new Set<Pass>();
  private state: 'booting' | 'ready' | 'stopped' = 'booting';
  private looping?: Promise<void>;
  private kicked = false;
  private failures = 0;
  /** After a failure, by `performance.now()`. */
  private pausedUntil = -Infinity;

  constructor(
    private readonly registry: LazyCronRegistry,
    private readonly declarations: Declarations,
    private readonly board: DueBoard,
    private readonly slots: Slots,
    private readonly claimer: Claimer,
    private readonly runs: Runs,
    private readonly executors: TaskExecutors,
    private readonly settings: Settings,
    private readonly broadcast: Broadcast,
    private readonly clock: Clock,
    private readonly events: SchedulerEvents,
    private readonly outage: OutageLog,
  ) {
    settings.onChange(() => this.reread());
    events.on('changed', () => this.reread());
    registry.onAdded(() => {
      if (!declarations.isCurrent) this.reread();
    });
  }

  start(): void {
    if (this.state === 'booting') this.state = 'ready';
    this.kick();
  }

  /** Stops claiming, and resolves when the runs have ended or been given up on. */
  async stop(): Promise<void> {
    this.state = 'stopped';
    if (this.looping) await settlesWithin(this.looping, 5 * SECOND);
    await this.runs.drain();
    for (const pass of this.passes) pass.end([]);
    this.passes.clear();
  }

  /** The earliest instant at which `trigger` could start something, or must read again. */
  nextInstant(trigger: PassTrigger, now: number): number {
    if (this.state !== 'ready') return Infinity;
    let instant = this.board.isStale(now) ? now : this.board.refreshAt;
    if (RUNS_IN[trigger].includes(this.settings.mode)) {
      for (const line of this.board.upcoming(now)) {
        if (line.startAt < instant && this.slots.hasRoom(line)) instant = line.startAt;
      }
    }
    return Math.max(instant, now + this.pausedUntil - performance.now());
  }

  /** Opens a pass, or extends the one that this trigger has open. Resolves when it ends, and never rejects. */
  tick(trigger: Exclude<PassTrigger, 'run'>, budget = BACKGROUND_BUDGET): Promise<unknown> {
    if (this.state === 'stopped') return Promise.resolve();
    const pass = this.passes.values().find((open) => open.trigger === trigger) ?? new Pass(trigger, 0);
    pass.until = Date.now() + budget;
    this.passes.add(pass);
    this.kick();
    return pass.done;
  }

  /** One pass over what is due now. */
  async run(budget: number): Promise<PassResult> {
    this.mustBeReady('run()');
    const pass = new Pass('run', Date.now() + budget);
    this.passes.add(pass);
    this.pausedUntil = -Infinity;
    this.kick();
    // A pass that waits for a slot has nothing else to end it.
    const timer = setTimeout(() => this.kick(), Math.min(budget + 1, LONGEST_TIMER));
    return pass.done.finally(() => clearTimeout(timer));
  }

  /** Runs a task whether or not it is due. `undefined` if it is running already. */
  async runNow(task: Task): Promise<RunResult | undefined> {
    this.mustBeReady('runNow()');
    await this.declarations.ensure(task.name);
    const launch = this.launch('manual', Infinity);
    const claim = await this.claimer.claimNow(this.declarations.ownLine(task));
    if (!claim) return undefined;
    this.slots.take(task, claim);
    const result = await this.atBoot(() => this.runs.start(task, claim, launch));
    return claim.cutOff ? this.runNow(task) : result;
  }

  /** Runs what a queue worker has picked up. The queue bounds those, so it takes no slot. */
  async runQueued(claim: Claim): Promise<void> {
    const launch = { ...this.launch('queue', Infinity), onFreed: () => {} };
    await this.atBoot(() => this.runs.start(this.registry.get(claim.name), claim, launch));
  }

  /** Learns of work that this process has just stored, and tells the others. */
  announce(line: Line, at: number): void {
    this.note(line, at);
    this.broadcast.announceDue(line.name, line.kind, at);
  }

  note(line: Line, at: number): void {
    if (this.board.note(line, at)) this.kick();
  }

  /** Something changed that only the database knows the effect of. */
  reread(): void {
    this.board.invalidate();
    this.kick();
  }

  /** Has the loop look again. Calls coalesce, and the slots that free up in one tick share one claim. */
  kick(): void {
    if (this.kicked) return;
    this.kicked = true;
    this.looping ??= this.atBoot(() => this.loop());
  }

  private async loop(): Promise<void> {
    while (this.kicked) {
      await new Promise<void>(afterMicrotasks);
      this.kicked = false;
      try {
        if (await this.step()) this.kicked = true;
      } catch (error) {
        this.backOff(error);
      }
    }
    this.looping = undefined;
    this.endFinishedPasses();
    this.events.emit('planned');
  }

  /** Does the next thing that needs the database, and returns whether there was one. */
  private async step(): Promise<boolean> {
    const now = this.clock.now();
    if (this.state !== 'ready' || this.passes.size === 0 || this.isPaused) return false;
    const open = [...this.passes].filter(({ failure }) => !failure);
    const unread = open.filter(({ dueBy }) => dueBy === undefined);
    if (open.length > 0 && (unread.length > 0 || this.board.isStale(now) || !this.declarations.isCurrent)) {
      await this.declarations.flush();
      await this.claimer.undoUnanswered();
      const readAt = await this.board.refresh(open.flatMap(({ trigger }) => RUNS_IN[trigger]));
      for (const pass of unread) pass.dueBy = readAt;
      // After a failure, a read proves little: a full disk still allows it.
      return this.failures > 0 || this.succeeded();
    }

    // A caller who waits for a result gets the credit for the runs.
    for (const pass of open.sort((a, b) => Number(b.isAwaited) - Number(a.isAwaited))) {
      const wants = pass.mayStart(this.settings.mode) ? this.slots.share(this.dueFor(pass, now)) : [];
      if (wants.length === 0) continue;
      const launch = this.launch(pass.trigger, pass.until);
      const claimed = await this.claimer.claimDue(pass.trigger, wants, pass.dueBy!);
      for (const claim of claimed.flat()) this.beginIn(pass, claim, launch);

      const drained = wants.filter(({ kind, count }, index) => claimed[index]!.length < count || !isStored(kind));
      const empty = wants.filter((_, index) => claimed[index]!.length === 0);
      if (drained.length > 0) await this.board.recheck(drained, empty);
      this.endFinishedPasses();
      return this.succeeded();
    }
    if (this.failures > 0 && open.length > 0) this.succeeded();
    return false;
  }

  private dueFor({ dueBy = Infinity }: Pass, now: number): Upcoming[] {
    // The clock is kept in whole milliseconds, and so may trail an instant that the database has already passed.
    const time = Math.max(now, Number.isFinite(dueBy) ? dueBy : now);
    return this.board
      .upcoming(time)
      .filter(({ startAt, dueAt, kind }) => startAt <= time && (kind === 'once' || dueAt <= dueBy));
  }

  private beginIn(pass: Pass, claim: Claim, launch: Launch): void {
    const task = this.registry.get(claim.name);
    pass.inFlight++;
    this.slots.take(task, claim);
    const relay = claim.cutOff ? undefined : this.executors.relayFor(task);
    void (relay ? this.runs.relay(relay, task, claim, launch) : this.runs.start(task, claim, launch)).then((result) => {
      if (result) pass.record(result);
      else pass.recordQueued(claim.name);
      if (--pass.inFlight === 0) this.kick();
    });
  }

  private launch(trigger: Trigger, until: number): Launch {
    return {
      trigger,
      until,
      claimedAt: performance.now(),
      onFreed: (task, claim) => {
        this.slots.release(task, claim);
        this.kick();
      },
      onDue: (claim, at, requested) => {
        this.announce(claim, at);
        if (requested && at <= this.clock.now() + 1) void this.tick('defer');
      },
    };
  }

  private endFinishedPasses(): void {
    const now = this.clock.now();
    const { mode } = this.settings;
    for (const pass of this.passes) {
      if (pass.inFlight > 0 || pass.until === Infinity || this.state === 'booting') continue;
      if (pass.dueBy === undefined && !pass.failure && this.state === 'ready') continue;
      const due = mode === 'disabled' ? [] : this.dueFor(pass, now);
      if (due.length > 0 && pass.mayStart(mode) && !this.isPaused && this.state === 'ready') {
        // What is due here and was not started is waiting for a slot, or came due this instant.
        if (due.some((line) => this.slots.hasRoom(line))) this.kick();
        continue;
      }
      this.passes.delete(pass);
      pass.end(due.map(({ name }) => name));
    }
  }

  private get isPaused(): boolean {
    return performance.now() < this.pausedUntil;
  }

  private succeeded(): true {
    this.failures = 0;
    this.outage.recovered();
    return true;
  }

  private backOff(error: unknown): void {
    this.outage.failed(error);
    this.pausedUntil =
      performance.now() + withJitter(backoff(++this.failures, OUTAGE_BACKOFF.first, OUTAGE_BACKOFF.max));
    this.board.invalidate();
    for (const pass of this.passes) if (pass.isAwaited) pass.failure = { error };
  }

  private mustBeReady(method: string): void {
    if (this.state === 'ready') return;
    throw new UnavailableError(
      this.state === 'stopped'
        ? `${method} was called after shutdown began.`
        : `${method} was called before the app was ready. From a lifecycle hook, use deferTaskNow().`,
    );
  }
}
