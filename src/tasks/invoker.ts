import { isObservable, lastValueFrom } from 'rxjs';
import type { ActiveRun } from './active-run.js';
import { captureOutput } from './output-capture.js';
import type { Task } from './task.js';

/** Calls a task's handler in this process, and keeps what it logs. An Observable is run to its end, as Nest does. */
export function invoke(task: Task, run: ActiveRun, provider: object | undefined): unknown {
  return captureOutput(run, () => {
    const result = task.call(run, provider);
    return isObservable(result) ? lastValueFrom(result, { defaultValue: undefined }) : result;
  });
}
