import { Inject, Injectable } from '@nestjs/common';
import { Clock } from '../common/clock.js';
import { SECOND } from '../common/duration.js';
import { UnavailableError } from '../common/errors.js';
import { LAZY_CRON_OPTIONS } from '../common/options.token.js';
import { afterPendingIo, LONGEST_TIMER, settlesWithin } from '../common/timers.js';
import { Broadcast } from '../database/broadcast.service.js';
import { Settings } from '../settings/settings.service.js';
import { LazyCronRegistry } from '../tasks/registry.service.js';
import { type Relay, TaskExecutors } from '../tasks/task-executor.js';
import type { RunResult, Trigger } from '../tasks/task-run.js';
import type { Task } from '../tasks/task.js';
import { Claimer } from './claims/claimer.service.js';
import { Slots } from './claims/slots.service.js';
import { Declarations } from './declared/declarations.service.js';
import { DueBoard } from './due/due-board.service.js';
import { OutageLog } from './outage-log.service.js';
import { type Launch, Runs } from './runs/runs.service.js';
import { SchedulerEvents } from './scheduler-events.service.js';
import type { SchedulerOptions } from './scheduler.options.js';
import { StepLoop } from './step-loop.js';
import { OpenPasses } from './triggers/open-passes.service.js';
import { type Pass, type PassResult, type PassTrigger, RUNS_IN } from './triggers/pass.js';
import { type Claim, isStored, type Line } from './work.js';

/** The budget of a pass that traffic or `deferTaskNow` starts. */
const BACKGROUND_BUDGET = 5 * SECOND;

/** The one loop that claims what is due and starts it, for as long as any pass is open. */
@Injectable()
export class Runner {
  private state: 'booting' | 'ready' | 'stopped' = 'booting';
  private readonly loop = new StepLoop({
    next: () => this.step(),
    onFailure: (error) => {
      this.outage.failed(error);
      this.board.invalidate();
      this.passes.failAwaited(error);
    },
    onIdle: () => {
      this.endFinishedPasses();
      this.events.emit('planned');
    },
  });

  constructor(
    @Inject(LAZY_CRON_OPTIONS) private readonly options: SchedulerOptions,
    private readonly registry: LazyCronRegistry,
    private readonly declarations: Declarations,
    private readonly board: DueBoard,
    private readonly passes: OpenPasses,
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
    if (this.loop.running) await settlesWithin(this.loop.running, 5 * SECOND);
    await this.runs.drain();
    this.passes.endAll();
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
    return this.loop.pause > 0 ? Math.max(instant, now + this.loop.pause) : instant;
  }

  /** Opens a pass, or extends the one that this trigger has open. Resolves when it ends, and never rejects. */
  tick(trigger: Exclude<PassTrigger, 'run'>, budget = BACKGROUND_BUDGET): Promise<unknown> {
    if (this.state === 'stopped') return Promise.resolve();
    const pass = this.passes.open(trigger, budget);
    this.kick();
    return pass.done;
  }

  /** One pass over what is due now. */
  async run(budget: number): Promise<PassResult> {
    this.mustBeReady('run()');
    const pass = this.passes.open('run', budget);
    this.loop.endPause();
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
    const result = await this.loop.detached(() => this.runs.start(task, claim, launch));
    return claim.cutOff ? this.runNow(task) : result;
  }

  /** Runs what a queue worker has picked up. The queue bounds those, so it takes no slot. */
  async runQueued(claim: Claim): Promise<void> {
    const launch = { ...this.launch('queue', Infinity), onFreed: () => {} };
    await this.loop.detached(() => this.runs.start(this.registry.get(claim.name), claim, launch));
  }

  /**
   * If these one-offs would be the next thing claimed, stores them already claimed, which saves a round trip.
   * Otherwise it stores nothing, and gives no claims.
   */
  startAtOnce(name: string, payloads: (string | null)[]): Promise<Claim[]> | undefined {
    const now = this.clock.now();
    if (this.loop.running || this.state !== 'ready' || this.loop.pause > 0 || this.mustRead(now)) return undefined;
    const pass = this.passes.live.find((open) => open.mayStart(this.settings.mode));
    const task = this.registry.find(name);
    if (!pass || !task || this.board.startOf(task, now, now) > now) return undefined;
    if (this.slots.roomFor(task, { name, kind: 'once' }) < payloads.length) return undefined;
    const launch = this.launch(pass.trigger, pass.until);
    const claimed = this.claimer.claimNew(pass.trigger, name, payloads);
    // So that no other claim counts on the same slots.
    this.loop.takeTurn(async () => this.begin(pass, await claimed, launch, this.executors.relayFor(task)));
    // Should this process die, the others then look for the run when its lease ends.
    this.broadcast.announceDue(name, 'once', now + this.options.lease);
    return claimed;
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

  /** Has the loop look again. The slots that free up in one tick share one claim. */
  kick(): void {
    this.loop.kick();
  }

  /** Does the next thing that needs the database, and returns whether there was one. */
  private async step(): Promise<boolean> {
    const now = this.clock.now();
    const open = this.passes.live;
    if (this.state !== 'ready' || open.length === 0) return false;
    const unread = open.filter(({ dueBy }) => dueBy === undefined);
    if (unread.length > 0 || this.mustRead(now)) {
      await this.declarations.flush();
      await this.claimer.undoUnanswered();
      const readAt = await this.board.refresh(open.flatMap(({ trigger }) => RUNS_IN[trigger]));
      for (const pass of unread) pass.dueBy = readAt;
      // After a failure, a read proves little: a full disk still allows it.
      return this.loop.failures > 0 || this.succeeded();
    }

    for (const pass of open) {
      const wants = pass.mayStart(this.settings.mode) ? this.slots.share(this.passes.dueFor(pass, now)) : [];
      if (wants.length === 0) continue;
      const launch = this.launch(pass.trigger, pass.until);
      const relays = wants.map(({ name }) => this.executors.relayFor(this.registry.get(name)));
      const asked = wants.map((want, index) => ({ ...want, relayed: relays[index] !== undefined }));
      const claimed = await this.claimer.claimDue(pass.trigger, asked, pass.dueBy!);
      claimed.forEach((claims, index) => this.begin(pass, claims, launch, relays[index]));

      const drained = wants.filter(({ kind, count }, index) => claimed[index]!.length < count || !isStored(kind));
      const empty = wants.filter((_, index) => claimed[index]!.length === 0);
      if (drained.length > 0) await this.board.recheck(drained, empty);
      this.endFinishedPasses();
      return this.succeeded();
    }
    if (this.loop.failures > 0) this.succeeded();
    return false;
  }

  private begin(pass: Pass, claims: Claim[], launch: Launch, relay: Relay | undefined): void {
    // First the next claim is sent, and whoever dispatched these is answered.
    launch.after ??= afterPendingIo();
    pass.inFlight += claims.length;
    const ended = (name: string, result: RunResult | undefined) => {
      if (result) pass.record(result);
      else pass.recordQueued(name);
      if (--pass.inFlight === 0) this.kick();
    };
    for (const claim of claims) {
      const task = this.registry.get(claim.name);
      this.slots.take(task, claim);
      const run =
        relay && !claim.cutOff ? this.runs.relay(relay, task, claim, launch) : this.runs.start(task, claim, launch);
      void run.then((result) => ended(claim.name, result));
    }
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
    if (this.state === 'booting') return;
    if (this.passes.endFinished(this.state === 'stopped' ? 'stopped' : this.loop.pause > 0 ? 'paused' : 'claiming'))
      this.kick();
  }

  private mustRead(now: number): boolean {
    return this.board.isStale(now) || !this.declarations.isCurrent;
  }

  private succeeded(): true {
    this.loop.failures = 0;
    this.outage.recovered();
    return true;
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
