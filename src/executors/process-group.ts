import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { SECOND } from '../common/duration.js';
import { settlesWithin } from '../common/timers.js';

/** How long a child has to act on an abort before it is killed. Shutdown waits longer than this. */
export const KILL_GRACE = SECOND;

/** Signals a child that was spawned `detached`, and everything that it started. */
export function signalGroup(child: ChildProcess, signal: NodeJS.Signals): void {
  try {
    process.kill(-child.pid!, signal);
  } catch {
    // The group is gone, or this is Windows, which has none.
    child.kill(signal);
  }
}

/** Resolves when a child has exited and its output has been read. Rejects if it could not be started. */
export async function exitOf(child: ChildProcess): Promise<{ code: number | null; signal: string | null }> {
  const closed = new Promise((resolve) => child.once('close', resolve));
  await once(child, 'exit');
  // Something that it left running may hold its pipes open.
  await settlesWithin(closed, KILL_GRACE / 2);
  return { code: child.exitCode, signal: child.signalCode };
}

/** Passes a child's output to this process's as it comes, and shows each piece to `read`. */
export function forwardOutput(child: ChildProcess, read: (text: string) => void): void {
  for (const name of ['stdout', 'stderr'] as const) {
    child[name]?.setEncoding('utf8').on('data', (text: string) => {
      process[name].write(text);
      read(text);
    });
  }
}
