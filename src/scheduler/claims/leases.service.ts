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
  private renewalSentAt = -Infinity;
  private savingOutput = false;

  constructor(
    @Inject(LAZY_CRON_OPTIONS) private readonly options: SchedulerOptions,
    private readonly store: ClaimStore,
    events: SchedulerEvents,
  ) {
    this.renewEvery = options.lease / 3;
    // One of our runs may have been cancelled.
    events.on('changed', () => void this.renew().catch(() => {}));
  }

  hold(claim: Claim, run: ActiveRun, claimedAt: number): Lease {
    const lease = { claim, run, renewedAt: claimedAt, savedOutput: 0, lost: false };
    this.held.add(lease);
    // It also keeps the process alive while a handler waits on something that would not.
    this.timer ??= setInterval(() => this.tick(), Math.min(SECOND, this.renewEvery / 2));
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
    // Only a renewal that was tried in time and failed counts against a run, not the event loop being blocked.
    for (const { run, renewedAt, lost } of this.held) {
      const tried = this.renewalSentAt > renewedAt;
      if (!lost && tried && now - renewedAt >= this.options.lease) {
        run.abort('crashed', 'The run could not renew its lease.');
      }
    }
    // One that hangs on a dead connection does not hold up the next.
    if (this.oldestAge() >= this.renewEvery && now - this.renewalSentAt >= this.renewEvery / 2)
      this.renew().catch(() => {});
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
