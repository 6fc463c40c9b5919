import { Injectable } from '@nestjs/common';
import { hasWindow, nextOpening } from '../../calendar/window.js';
import { Zone } from '../../calendar/zone.js';
import { backoff } from '../../common/backoff.js';
import { Clock } from '../../common/clock.js';
import { MINUTE, SECOND } from '../../common/duration.js';
import type { Mode } from '../../settings/mode.js';
import { Settings } from '../../settings/settings.service.js';
import { LazyCronRegistry } from '../../tasks/registry.service.js';
import type { Task } from '../../tasks/task.js';
import { Declarations } from '../declared/declarations.service.js';
import { SchedulerEvents } from '../scheduler-events.service.js';
import { type Kind, type Line, lineKey } from '../work.js';
import { type DueReading, DueStore } from './due.store.js';

const REFRESH_PERIOD = MINUTE;

interface Entry extends Line {
  at: number;
  /** Claims in a row that found it due and got nothing. */
  misses: number;
}

/** A line, with the instant from which this process may start it. */
export interface Upcoming extends Line {
  task: Task;
  dueAt: number;
  startAt: number;
}

/**
 * When each line of work next comes due, kept in memory. It may be early, which costs a claim that finds nothing.
 * It is late only about other processes' writes, and then by a minute at most.
 */
@Injectable()
export class DueBoard {
  private readonly entries = new Map<string, Entry>();
  private readonly switches = new Map<string, boolean | null>();
  /** What was noted while a read was under way, which that read may not have seen. */
  private notedDuringRead?: Entry[];
  private refreshedAt = -Infinity;
  private invalidations = 0;

  constructor(
    private readonly store: DueStore,
    private readonly registry: LazyCronRegistry,
    private readonly declarations: Declarations,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly events: SchedulerEvents,
  ) {}

  get refreshAt(): number {
    return this.refreshedAt + REFRESH_PERIOD;
  }

  isStale(now: number): boolean {
    // An earlier time than the last read's means that the local clock was set back.
    return now >= this.refreshAt || now < this.refreshedAt - SECOND;
  }

  invalidate(): void {
    this.refreshedAt = -Infinity;
    this.invalidations++;
  }

  /** Notes that a row of `line` is due at `at`, and returns whether that is sooner than was known. */
  note({ name, kind }: Line, at: number): boolean {
    if (kind.startsWith('process:') && kind !== this.declarations.ownKind) return false;
    const key = lineKey(name, kind);
    const noted = { name, kind, at, misses: 0 };
    this.notedDuringRead?.push(noted);
    if (at >= (this.entries.get(key)?.at ?? Infinity) || !this.registry.find(name)) return false;
    this.entries.set(key, noted);
    return true;
  }

  /** Whether a task's environment, its switch or maintenance keeps this process from starting it. */
  isHeld({ name, runsHere, enabled, evenInMaintenance }: Task): boolean {
    const paused = this.settings.stored.maintenance === true && !evenInMaintenance;
    return paused || !runsHere || !(this.switches.get(name) ?? enabled);
  }

  /** Every line that this process may start, now or later. */
  upcoming(now: number): Upcoming[] {
    const lines: Upcoming[] = [];
    for (const { name, kind, at } of this.entries.values()) {
      const task = this.registry.get(name);
      const startAt = this.startOf(task, at, now, kind);
      if (startAt < Infinity) lines.push({ name, kind, task, dueAt: at, startAt });
    }
    return lines;
  }

  /** When this process may start a run that is due at `dueAt`. `Infinity` while the task is held. */
  startOf(task: Task, dueAt: number, now: number, kind: Kind = 'once'): number {
    if (this.isHeld(task)) return Infinity;
    // A command that cron boots for each pass would never outlast the delay.
    const notBefore = task.notBefore && this.declarations.isReplica ? task.notBefore - Date.now() + now : now;
    const floor = this.settings.floorOf(task, Math.max(dueAt, now, notBefore));
    // A claim frees a one-off's key, so it is not claimed only to be put off until its window.
    if (kind !== 'once' || !hasWindow(task)) return floor;
    return nextOpening(task, floor, Zone.of(task.timeZone ?? this.settings.timeZone));
  }

  /** Reads everything again, and returns the database's time. One read at a time. */
  async refresh(beatIn: Mode[]): Promise<number> {
    const { invalidations } = this;
    const lines = this.registry.all().flatMap((task) => this.declarations.linesOf(task));
    const reading = await this.read(lines, this.store.refresh(lines, this.declarations.ownKind, beatIn));
    if (invalidations === this.invalidations) this.refreshedAt = reading.now;
    this.declarations.restoreMissing(reading.declared);
    this.events.emit('refreshed', reading);
    return reading.now;
  }

  /** Reads lines again that a claim has drained. `empty` are those that gave it nothing at all. */
  async recheck(drained: Line[], empty: Line[]): Promise<void> {
    const misses = empty.map(({ name, kind }) => (this.entries.get(lineKey(name, kind))?.misses ?? 0) + 1);
    await this.read(drained, this.store.peek(drained, this.declarations.ownKind), (now) => {
      empty.forEach(({ name, kind }, index) => {
        // Due, yet not to be had: another transaction holds the row. Asking again at once would spin.
        const entry = this.entries.get(lineKey(name, kind));
        if (!entry || entry.at > now) return;
        entry.misses = misses[index]!;
        if (entry.misses > 1) entry.at = this.clock.now() + backoff(entry.misses, 2, SECOND);
      });
    });
  }

  private async read(lines: Line[], pending: Promise<DueReading>, adjust?: (now: number) => void): Promise<DueReading> {
    const noted: Entry[] = (this.notedDuringRead = []);
    try {
      const reading = await pending;
      for (const { name, kind } of lines) this.entries.delete(lineKey(name, kind));
      for (const { name, kind, at } of reading.due)
        this.entries.set(lineKey(name, kind), { name, kind, at, misses: 0 });
      for (const { name, kind, enabled } of reading.declared) if (kind === 'declared') this.switches.set(name, enabled);
      adjust?.(reading.now);
      return reading;
    } finally {
      this.notedDuringRead = undefined;
      for (const entry of noted) this.note(entry, entry.at);
    }
  }
}
