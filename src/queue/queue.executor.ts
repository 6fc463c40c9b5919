import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { backoff } from '../common/backoff.js';
import { Batcher } from '../common/batcher.js';
import { SECOND } from '../common/duration.js';
import type { QueuedRun } from '../scheduler/claims/claim.store.js';
import { Runner } from '../scheduler/runner.service.js';
import type { Kind } from '../scheduler/work.js';
import { Settings } from '../settings/settings.service.js';
import { type TaskExecutor, TaskExecutors, type Ticket } from '../tasks/task-executor.js';
import type { Task } from '../tasks/task.js';
import { Broker } from './broker.service.js';
import { QueueStore } from './queue.store.js';

/** After the queue has failed to answer, tasks run here for this long before it is tried again. */
const COOL_OFF = 15 * SECOND;
const UNDO_TRIES = 8;

/** The package's own tasks, and those about one process's state, stay where they are. */
export function isQueueable({ system, everyProcess }: Task): boolean {
  return !system && !everyProcess;
}

function isKeyed({ kind, key }: Ticket): boolean {
  return kind === 'once' && key !== null;
}

/** Hands due runs to BullMQ workers, when the setting is on, the queue answers, and a live worker has the task. */
@Injectable()
export class QueueExecutor implements TaskExecutor {
  private readonly batches = new Batcher((tickets: Ticket[]) => this.send(tickets));
  private coolingUntil = -Infinity;

  constructor(
    private readonly store: QueueStore,
    private readonly broker: Broker,
    private readonly settings: Settings,
    private readonly runner: Runner,
    executors: TaskExecutors,
  ) {
    executors.add(this);
  }

  handles(task: Task): boolean {
    return this.settings.stored.queueOffload === true && isQueueable(task) && performance.now() >= this.coolingUntil;
  }

  async handOff(ticket: Ticket): Promise<boolean> {
    try {
      // Its row may be locked by a caller's transaction, which must not hold up, or deadlock with, a whole batch.
      return isKeyed(ticket) ? (await this.send([ticket]))[0]! : await this.batches.add(ticket);
    } catch {
      // The stamp may or may not be written, and the job may yet arrive. Only a fresh claim is safe to run.
      this.coolingUntil = performance.now() + COOL_OFF;
      await this.takeBack(ticket);
      return true;
    }
  }

  /** The stamp comes first, so that a job never exists whose row this process might still run. */
  private async send(tickets: Ticket[]): Promise<boolean[]> {
    const stamps = new Map((await this.store.stamp(tickets)).map((stamp) => [stamp.id, stamp]));
    const fresh: QueuedRun[] = [];
    const overdue: Ticket[] = [];
    for (const ticket of tickets) {
      const { id, name, queueJob } = ticket;
      const stamp = stamps.get(id);
      if (!stamp) continue;
      const line = { name, kind: ticket.kind as Kind };
      if (stamp.job === queueJob) overdue.push(ticket);
      else fresh.push({ id, job: stamp.job, keyed: isKeyed(ticket), ...line });
      this.runner.note(line, stamp.checkAt);
    }
    const lookFor = async (ticket: Ticket) => (await this.broker.isWaiting(ticket.queueJob!)) || this.takeBack(ticket);
    await Promise.all([this.broker.add(fresh), ...overdue.map(lookFor)]);
    return tickets.map(({ id }) => stamps.has(id));
  }

  /** If the database stays away, the row comes back anyway: as a lost job, or as a crashed run. */
  private async takeBack({ id, token, name, kind, dueAt, queueJob }: Ticket): Promise<void> {
    for (let tries = 1; tries <= UNDO_TRIES; tries++) {
      try {
        await this.store.makeDueAgain(id, queueJob, token);
        return this.runner.announce({ name, kind: kind as Kind }, dueAt);
      } catch {
        await sleep(backoff(tries, 100, 5 * SECOND), undefined, { ref: false });
      }
    }
  }
}
