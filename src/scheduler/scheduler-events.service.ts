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
  /** The instant at which this process could next start something may have moved. */
  planned: [];
  refreshed: [reading: DueReading];
  ended: [result: RunResult, task: Task];
}> {}
