import { Inject, Injectable } from '@nestjs/common';
import { LAZY_CRON_OPTIONS } from '../../common/options.token.js';
import { TaskExecutors } from '../../tasks/task-executor.js';
import type { Task } from '../../tasks/task.js';
import type { Upcoming } from '../due/due-board.service.js';
import type { SchedulerOptions } from '../scheduler.options.js';
import { type Kind, type Lane, laneOf, type Line } from '../work.js';
import type { Want } from './claim.store.js';
import { shareSlots } from './share.policy.js';

/** Counts the handlers that are running, by lane and by line. */
@Injectable()
export class Slots {
  private readonly free: Record<Lane, number>;
  private readonly lines = new Map<string, Map<Kind, { running: number; turn: number }>>();
  private turns = 0;

  constructor(
    @Inject(LAZY_CRON_OPTIONS) { concurrency }: SchedulerOptions,
    private readonly executors: TaskExecutors,
  ) {
    this.free = { declared: concurrency, stored: concurrency, system: Infinity };
  }

  hasRoom(line: Upcoming): boolean {
    return this.roomFor(line.task, line) > 0;
  }

  /** How many more runs of a line could start now. */
  roomFor(task: Task, line: Line): number {
    const byExecutor = (this.executors.for(task).runsPerTask ?? Infinity) - this.of(line).running;
    return Math.min(this.free[laneOf(task, line.kind)], byExecutor);
  }

  /** What to claim of the lines that are due. */
  share(due: Upcoming[]): Want[] {
    const candidates = due
      .filter((line) => this.hasRoom(line))
      .map((line) => {
        const { name, kind, task, dueAt } = line;
        const { running, turn } = this.of(line);
        return { name, kind, dueAt, running, turn, room: this.roomFor(task, line), lane: laneOf(task, kind) };
      });
    return shareSlots(candidates, this.free);
  }

  take(task: Task, line: Line): void {
    this.free[laneOf(task, line.kind)]--;
    const count = this.of(line);
    count.running++;
    count.turn = ++this.turns;
  }

  release(task: Task, line: Line): void {
    this.free[laneOf(task, line.kind)]++;
    this.of(line).running--;
  }

  private of({ name, kind }: Line) {
    return this.lines
      .getOrInsertComputed(name, () => new Map())
      .getOrInsertComputed(kind, () => ({ running: 0, turn: 0 }));
  }
}
