import { Inject, Injectable } from '@nestjs/common';
import { SECOND } from '../../common/duration.js';
import { LAZY_CRON_OPTIONS } from '../../common/options.token.js';
import type { ActiveRun } from '../../tasks/active-run.js';
import { SchedulerEvents } from '../scheduler-events.service.js';
import type { SchedulerOptions } from '../scheduler.options.js';
import type { Claim } from '../work.js';
import { ClaimStore } from './claim.store.js';

/** A claim that this process holds, from its start until its completion is written. */
export interface Lease {
  claim: Claim;
  run: ActiveRun;
  /** When the statement that last extended it was sent, by `performance.now()`. */
  renewedAt: number;
  /** When it was first found to have expired while the event loop was blocked. */
  wokeAt?: number;
  savedOutput: number;
  /** Another runner has the row. */
  lost: boolean;
}

/** Renews the leases of the runs in progress, and aborts a run that can no longer be sure of its own. */
@Injectable()
export class Leases {
  private readonly held = new Set<Lease>();
  private timer?: NodeJS.Timeout;
  private readonly renewEvery: number;
  private readonly tickEvery: number;
  private tickedAt = 0;
  private renewalSentAt = -Infinity;
  private savingOutput = false;

  constructor(
    @Inject(LAZY_CRON_OPTIONS) private readonly options: SchedulerOptions,
    private readonly store: ClaimStore,
    events: SchedulerEvents,
  ) {
    this.renewEvery = options.lease / 3;
    this.tickEvery = Math.min(SECOND, this.renewEvery / 2);
    // One of our runs may have been cancelled.
    events.on('changed', () => void this.renew().catch(() => {}));
  }

  hold(claim: Claim, run: ActiveRun, claimedAt: number): Lease {
    const lease = { claim, run, renewedAt: claimedAt, savedOutput: 0, lost: false };
    this.held.add(lease);
    if (!this.timer) this.tickedAt = performance.now();
    // It also keeps the process alive while a handler waits on something that would not.
    this.timer ??= setInterval(() => this.tick(), this.tickEvery);
    this.timer.ref();
    return lease;
  }

  drop(lease: Lease): void {
    this.held.delete(lease);
    if (this.held.size === 0) this.timer?.unref();
  }

  /** After an outage or a blocked event loop. A claim made now could take this process's own runs for crashed. */
  get nearExpiry(): boolean {
    return this.oldestAge() > 2 * this.renewEvery;
  }

  abortAll(...reason: Parameters<ActiveRun['abort']>): void {
    for (const { run } of this.held) run.abort(...reason);
  }

  /** Extends every lease, and learns which runs were cancelled or taken over. */
  async renew(): Promise<void> {
    const leases = [...this.held].filter(({ lost }) => !lost);
    if (leases.length === 0) return;
    const sentAt = (this.renewalSentAt = performance.now());
    const rows = new Map((await this.store.renew(leases.map(({ claim }) => claim))).map((row) => [row.id, row]));
    for (const lease of leases) {
      const row = rows.get(lease.claim.id);
      lease.renewedAt = Math.max(lease.renewedAt, sentAt);
      lease.wokeAt = undefined;
      lease.lost = row?.token !== lease.claim.token;
      if (lease.lost) lease.run.abort('crashed', 'The run lost its lease to another runner.');
      else if (row?.cancelled) lease.run.abort('cancelled', 'The run was cancelled.');
    }
  }

  /** Leaves what is still held to expire. */
  stop(): void {
    clearInterval(this.timer);
    this.timer = undefined;
    this.held.clear();
  }

  private tick(): void {
    if (this.held.size === 0) return this.stop();
    this.saveOutput();
    const now = performance.now();
    this.abortUnrenewed(now);
    // One that hangs on a dead connection does not hold up the next.
    if (this.oldestAge() >= this.renewEvery && now - this.renewalSentAt >= this.renewEvery / 2)
      this.renew().catch(() => {});
  }

  /**
   * Only a renewal that had time to answer counts against a run. After a blocked event loop, this timer fires before an
   * answer that is already waiting has been read, and perhaps just after a claim has sent a renewal of its own.
   */
  private abortUnrenewed(now: number): void {
    const wasBlocked = now - this.tickedAt > 2 * this.tickEvery;
    this.tickedAt = now;
    for (const lease of this.held) {
      const expired = now - lease.renewedAt >= this.options.lease;
      if (lease.lost || !expired) continue;
      if (wasBlocked) lease.wokeAt ??= now;
      const hadTime = lease.wokeAt === undefined || now - lease.wokeAt >= this.renewEvery;
      if (hadTime && this.renewalSentAt > lease.renewedAt)
        lease.run.abort('crashed', 'The run could not renew its lease.');
    }
  }

  private oldestAge(): number {
    // Leases are renewed together, so the first that is still ours is the oldest.
    for (const { lost, renewedAt } of this.held) if (!lost) return performance.now() - renewedAt;
    return 0;
  }

  /** So that other processes can show it live, and a crashed run keeps what it had logged. */
  private saveOutput(): void {
    if (this.savingOutput) return;
    const changed = [...this.held].filter(({ run, savedOutput }) => run.outputLength > savedOutput).slice(0, 100);
    if (changed.length === 0) return;
    this.savingOutput = true;
    const rows = changed.map((lease) => {
      lease.savedOutput = lease.run.outputLength;
      return { id: lease.claim.id, token: lease.claim.token, output: lease.run.output.toString() };
    });
    const done = () => (this.savingOutput = false);
    this.store.saveOutput(rows).then(done, done);
  }
}
