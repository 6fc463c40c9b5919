import { Injectable } from '@nestjs/common';
import type { ActiveRun } from './active-run.js';
import { invoke } from './invoker.js';
import type { Task } from './task.js';

/** Where a handler runs. Claims, conditions, hooks, timeouts and history are the same for all, and not its concern. */
export interface TaskExecutor {
  handles(task: Task): boolean;
  /** Settles when the handler has ended. `provider` is this process's instance, if one was needed. */
  execute(task: Task, run: ActiveRun, provider: object | undefined): unknown;
}

const IN_PROCESS: TaskExecutor = { handles: () => true, execute: invoke };

@Injectable()
export class TaskExecutors {
  private readonly executors = [IN_PROCESS];

  /** It is asked before those that were added earlier. */
  add(executor: TaskExecutor): void {
    this.executors.unshift(executor);
  }

  for(task: Task): TaskExecutor {
    return this.executors.find((executor) => executor.handles(task))!;
  }
}
