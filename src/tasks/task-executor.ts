import { Injectable } from '@nestjs/common';
import type { ActiveRun } from './active-run.js';
import { invoke } from './invoker.js';
import type { Task } from './task.js';

/** A claimed run that has not started. */
export interface Ticket {
  id: number;
  token: string;
  name: string;
  kind: string;
  key: string | null;
  dueAt: number;
  queueJob: string | null;
}

/**
 * Where a task runs. Conditions, hooks, timeouts, output and history are the same for all, and are not its concern.
 * It has `execute` if it calls handlers itself, and `handOff` if it passes runs to another process's executors.
 */
export interface TaskExecutor {
  handles(task: Task): boolean;
  /** How many of one task's runs it takes at once. No more are claimed. */
  readonly runsPerTask?: number | undefined;
  /** Gets ready for a run, outside its timeout. `execute` follows at once. */
  prepare?(run: ActiveRun): Promise<void>;
  /** Settles when the handler has ended. `provider` is this process's instance, if one was needed. */
  execute?(task: Task, run: ActiveRun, provider: object | undefined): unknown;
  /** Resolves with whether the claim has left this process. If not, it has given up its key, and starts here. Never rejects. */
  handOff?(ticket: Ticket): Promise<boolean>;
}

type Having<Method extends keyof TaskExecutor> = TaskExecutor & Required<Pick<TaskExecutor, Method>>;
export type Relay = Having<'handOff'>;

export const IN_PROCESS: Having<'execute'> = { handles: () => true, execute: invoke };

@Injectable()
export class TaskExecutors {
  private readonly executors: TaskExecutor[] = [IN_PROCESS];

  add(executor: TaskExecutor): void {
    this.executors.unshift(executor);
  }

  for(task: Task): Having<'execute'> {
    return this.executors.find((executor) => executor.execute && executor.handles(task)) as Having<'execute'>;
  }

  relayFor(task: Task): Relay | undefined {
    return this.executors.find((executor) => executor.handOff && executor.handles(task)) as Relay | undefined;
  }
}
