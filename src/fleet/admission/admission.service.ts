import { Injectable } from '@nestjs/common';
import { Batcher } from '../../common/batcher.js';
import { SECOND } from '../../common/duration.js';
import { processRole } from '../../common/process-role.js';
import { Database } from '../../database/database.service.js';
import type { Sql } from '../../database/sql.js';
import { Background } from '../background.service.js';
import { FleetLock } from '../fleet-lock.store.js';
import { Alerts } from '../monitoring/alerts.service.js';
import { Rings } from '../releases/rings.service.js';
import type { Ledger } from './ledger.js';
import { Nudger } from './nudger.service.js';
import { type Answer, type Cause, playRound } from './round.policy.js';
import { type Nudge, RoundStore } from './round.store.js';
import { SnapshotStore, type Wanted } from './snapshot.store.js';

/** Installs that a round reads when the last one found that many at the front could not go. */
const WIDE_PAGE = 200;
/** A caller waits for this many further rounds. Sorting out a longer line goes on behind it. */
const AWAITED_ROUNDS = 3;
const COMMAND_LINGERS = 30 * SECOND;

export interface Played {
  answer: Answer;
  /** The fleet as the round left it. */
  ledger: Ledger;
  /** Resolves when what the round left unfinished has been taken up. */
  sequel: Promise<void> | undefined;
}

/** Runs rounds of admission, one at a time. Whatever happens during one shares the next. */
@Injectable()
export class Admission {
  private readonly rounds = new Batcher((causes: Cause[]) => this.round(causes), 500);
  private readonly inFlight = new Set<string>();
  /** By `performance.now()`. */
  private stopAt = Infinity;

  constructor(
    private readonly database: Database,
    private readonly lock: FleetLock,
    private readonly snapshots: SnapshotStore,
    private readonly store: RoundStore,
    private readonly nudger: Nudger,
    private readonly rings: Rings,
    private readonly alerts: Alerts,
    private readonly background: Background,
  ) {}

  /** Resolves after the commit. Nudges follow it, and hold nothing up. */
  submit(cause: Cause): Promise<Played> {
    return this.rounds.add(cause);
  }

  /** Fills the free slots, after a change that may have made room or work. */
  async review(installIds: string[] = []): Promise<Ledger> {
    const { ledger, sequel } = await this.submit({ type: 'review', installIds: installIds.slice(0, WIDE_PAGE) });
    await sequel;
    return ledger;
  }

  async resendNudges(olderThan: number): Promise<void> {
    for (const nudge of await this.store.unsentNudges(olderThan)) this.nudge(nudge);
  }

  /**
   * Each failed nudge leads to the next, so a line of dead installs could hold up the exit for hours. An app leaves them
   * to the next tick. A command goes on for a while, since it may have no other process to leave them to.
   */
  stop(): void {
    this.stopAt = performance.now() + (processRole() === 'app' ? 0 : COMMAND_LINGERS);
  }

  private get stopping(): boolean {
    return performance.now() >= this.stopAt;
  }

  private async round(causes: Cause[]): Promise<Played[]> {
    // Two statements and no open transaction, unless another head got in between them.
    let round = await this.attempt(this.database, causes);
    if (!round.won) round = await this.lock.hold((sql) => this.attempt(sql, causes));
    const { ledger, answers, unfinished, nudges, alerted } = round;

    for (const nudge of nudges) this.nudge(nudge);
    if (alerted) this.alerts.sendSoon();
    const depth = Math.max(...causes.map((cause) => (cause.type === 'review' && cause.depth) || 0));
    const ringsMayMove = this.rings.mayMove(
      ledger,
      causes.some(({ type }) => type === 'review'),
    );
    let sequel: Promise<void> | undefined;
    if (unfinished || ringsMayMove) sequel = this.background.run(() => this.carryOn(ledger, unfinished, depth + 1));
    return answers.map((answer) => ({ answer, ledger, sequel }));
  }

  private async attempt(sql: Sql, causes: Cause[]) {
    const ledger = await this.snapshots.read(sql, wantedBy(causes));
    const result = playRound(ledger, causes);
    return { ledger, ...result, ...(await this.store.write(sql, ledger)) };
  }

  private async carryOn(ledger: Ledger, unfinished: boolean, depth: number): Promise<void> {
    if (!unfinished && !(await this.rings.advance(ledger.catalog))) return;
    if (this.stopping && depth > AWAITED_ROUNDS) return;
    const { sequel } = await this.submit({ type: 'review', depth });
    if (depth < AWAITED_ROUNDS) await sequel;
  }

  private nudge(nudge: Nudge): void {
    const { orderId, installId } = nudge;
    if (this.inFlight.has(orderId)) return;
    this.inFlight.add(orderId);
    void this.background.run(async () => {
      const startedAt = performance.now();
      const error = await this.nudger.send(nudge);
      const ms = performance.now() - startedAt;
      this.inFlight.delete(orderId);
      if (error && this.stopping) return;
      if (error) await this.submit({ type: 'nudge-failed', installId, orderId, error });
      await this.store.recordNudge(orderId, !error, ms);
    });
  }
}

function wantedBy(causes: Cause[]): Wanted {
  const wanted: Required<Wanted> = {
    installIds: [],
    keyHashes: [],
    orderIds: [],
    pollerIds: [],
    holders: false,
    spare: 1,
  };
  for (const cause of causes) {
    if (cause.type === 'review') {
      wanted.holders = true;
      wanted.installIds.push(...(cause.installIds ?? []));
      if (cause.depth) wanted.spare = Math.max(wanted.spare, WIDE_PAGE);
    } else if (cause.type === 'report') {
      wanted.keyHashes.push(cause.keyHash);
      if (cause.orderId) wanted.orderIds.push(cause.orderId);
      if (cause.report.status !== 'running') wanted.spare++;
    } else {
      wanted.installIds.push(cause.installId);
      if (cause.type === 'nudge-failed') wanted.spare++;
      else if (cause.polls) wanted.pollerIds.push(cause.installId);
    }
  }
  return wanted;
}
