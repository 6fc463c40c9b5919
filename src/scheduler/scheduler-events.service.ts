import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import type { RunResult } from '../tasks/task-run.js';
import type { Task } from '../tasks/task.js';
import type { DueReading } from './due/due.store.js';

/** What happens in this process's scheduler, for the parts that watch it. Listeners must not throw. */
@Injectable()
export class SchedulerEvents extends EventEmitter<{
  /** The app is ready, and tasks may start. */
  started: [];
  /** `lazy-cron work` has begun. */
  working: [];
  /** Shutdown has begun, and runs are about to be drained. */
  stopping: [];
  /** Another process changed a setting or a task, or cancelled a run. */
  changed: [];
  /** The instant at which this process could next start something may have moved. */
  planned: [];
  refreshed: [reading: DueReading];
  ended: [result: RunResult, task: Task];
}> {}
