import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { PassTrigger } from '../triggers/pass.js';
import { type Claim, isStored, type Line, lineKey } from '../work.js';
import { ClaimStore, type QueuedRun, type Want } from './claim.store.js';
import { Leases } from './leases.service.js';

/** A row that turns up behind a bookmark, such as a crashed one, waits this many milliseconds at most. */
const BOOKMARK_LIFE = 250;

/** Claims under fresh tokens, and cleans up after a claim whose answer was lost. */
@Injectable()
export class Claimer {
  private readonly prefix = randomBytes(9).toString('base64url');
  private count = 0;
  /**
   * The last row claimed from each backlog. Until a vacuum, the index still has an entry for every row that is done,
   * and a claim from the start of the line would walk over them all.
   */
  private readonly bookmarks = new Map<string, Claim>();
  private bookmarksExpireAt = 0;
  private readonly unanswered = new Map<string, Line[]>();

  constructor(
    private readonly store: ClaimStore,
    private readonly leases: Leases,
  ) {}

  /** Resolves with the claims of each want, in order. */
  async claimDue(trigger: PassTrigger, wants: Want[], dueBy: number): Promise<Claim[][]> {
    if (performance.now() > this.bookmarksExpireAt) {
      this.bookmarks.clear();
      this.bookmarksExpireAt = performance.now() + BOOKMARK_LIFE;
    }
    const resumed = wants.map((want) => ({ ...want, after: this.bookmarks.get(lineKey(want.name, want.kind)) }));
    const claims = await this.claim(wants, (token) => this.store.claimDue(token, trigger, resumed, dueBy));
    const byLine = wants.length > 1 && Map.groupBy(claims, ({ name, kind }) => lineKey(name, kind));
    return wants.map(({ name, kind, count }) => {
      const key = lineKey(name, kind);
      const got = (byLine ? (byLine.get(key) ?? []) : claims).sort((a, b) => a.dueAt - b.dueAt || a.id - b.id);
      if (got.length === count && isStored(kind)) this.bookmarks.set(key, got.at(-1)!);
      else this.bookmarks.delete(key);
      return got;
    });
  }

  claimNow(line: Line): Promise<Claim | undefined> {
    return this.claim([line], (token) => this.store.claimNow(token, line));
  }

  claimNew(trigger: PassTrigger, name: string, payloads: (string | null)[]): Promise<Claim[]> {
    return this.claim([{ name, kind: 'once' }], (token) => this.store.claimNew(token, trigger, name, payloads));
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
