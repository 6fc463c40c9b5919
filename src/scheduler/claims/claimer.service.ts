import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { PassTrigger } from '../triggers/pass.js';
import type { Claim, Line } from '../work.js';
import { ClaimStore, type QueuedRun, type Want } from './claim.store.js';
import { Leases } from './leases.service.js';

/** Claims under fresh tokens, and cleans up after a claim whose answer was lost. */
@Injectable()
export class Claimer {
  private readonly prefix = randomBytes(9).toString('base64url');
  private count = 0;
  private readonly unanswered = new Map<string, Line[]>();

  constructor(
    private readonly store: ClaimStore,
    private readonly leases: Leases,
  ) {}

  claimDue(trigger: PassTrigger, wants: Want[], dueBy: number): Promise<Claim[]> {
    return this.claim(wants, (token) => this.store.claimDue(token, trigger, wants, dueBy));
  }

  claimNow(line: Line): Promise<Claim | undefined> {
    return this.claim([line], (token) => this.store.claimNow(token, line));
  }

  claimQueued(jobs: QueuedRun[]): Promise<Claim[]> {
    return this.claim(jobs, (token) => this.store.claimQueued(token, jobs));
  }

  /** Call it before reading what is due, or those rows look leased. */
  async undoUnanswered(): Promise<void> {
    for (const [token, asked] of this.unanswered) {
      await this.store.unclaim(token, asked);
      this.unanswered.delete(token);
    }
  }

  private async claim<Result>(lines: Line[], send: (token: string) => Promise<Result>): Promise<Result> {
    if (this.unanswered.size > 0) await this.undoUnanswered();
    if (this.leases.nearExpiry) await this.leases.renew();
    const token = this.prefix + (this.count++).toString(36);
    try {
      return await send(token);
    } catch (error) {
      // It may have committed all the same.
      this.unanswered.set(token, lines);
      throw error;
    }
  }
}
