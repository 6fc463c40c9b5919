import { Injectable } from '@nestjs/common';
import { Clock } from '../../common/clock.js';
import { Settings } from '../../settings/settings.service.js';
import { Slots } from '../claims/slots.service.js';
import { DueBoard, type Upcoming } from '../due/due-board.service.js';
import { Pass, type PassTrigger } from './pass.js';

/** The passes that are open: what each may start, and when each is over. */
@Injectable()
export class OpenPasses {
  private readonly passes = new Set<Pass>();

  constructor(
    private readonly board: DueBoard,
    private readonly slots: Slots,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  /** Those that have not failed. A caller who waits for a result comes first, and so gets the credit for the runs. */
  get live(): Pass[] {
    return [...this.passes].filter(({ failure }) => !failure).sort((a, b) => Number(b.isAwaited) - Number(a.isAwaited));
  }

  /** Each `run()` gets a pass of its own. Any other trigger extends the one that it has open. */
  open(trigger: PassTrigger, budget: number): Pass {
    const pass = this.passes.values().find((open) => open.trigger === trigger && !open.isAwaited) ?? new Pass(trigger);
    pass.until = Date.now() + budget;
    this.passes.add(pass);
    return pass;
  }

  dueFor({ dueBy = Infinity }: Pass, now: number): Upcoming[] {
    // The clock is kept in whole milliseconds, and so may trail an instant that the database has already passed.
    const time = Math.max(now, Number.isFinite(dueBy) ? dueBy : now);
    return this.board
      .upcoming(time)
      .filter(({ startAt, dueAt, kind }) => startAt <= time && (kind === 'once' || dueAt <= dueBy));
  }

  /** Ends those with nothing in flight and nothing more that they may start. Returns whether one could start more now. */
  endFinished(runner: 'claiming' | 'paused' | 'stopped'): boolean {
    const now = this.clock.now();
    const { mode } = this.settings;
    let couldStart = false;
    for (const pass of this.passes) {
      if (pass.inFlight > 0 || pass.until === Infinity) continue;
      if (pass.dueBy === undefined && !pass.failure && runner !== 'stopped') continue;
      const due = mode === 'disabled' ? [] : this.dueFor(pass, now);
      if (due.length > 0 && pass.mayStart(mode) && runner === 'claiming') {
        // What is due here and was not started is waiting for a slot, or came due this instant.
        couldStart ||= due.some((line) => this.slots.hasRoom(line));
        continue;
      }
      this.passes.delete(pass);
      pass.end(due.map(({ name }) => name));
    }
    return couldStart;
  }

  failAwaited(error: unknown): void {
    for (const pass of this.passes) if (pass.isAwaited) pass.failure = { error };
  }

  endAll(): void {
    for (const pass of this.passes) pass.end([]);
    this.passes.clear();
  }
}
