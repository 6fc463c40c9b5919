import { Worker } from 'node:worker_threads';
import { LIFELINE_FD } from './contract.js';

/** As text, so that it survives bundling. */
const SOURCE = `
  const { Socket } = process.getBuiltinModule('node:net');
  const { writeSync } = process.getBuiltinModule('node:fs');
  const { workerData: limit } = process.getBuiltinModule('node:worker_threads');
  const die = () => process.kill(process.platform === 'win32' ? process.pid : -process.pid, 'SIGKILL');
  new Socket({ fd: ${LIFELINE_FD} }).on('error', die).on('close', die).resume();
  setInterval(() => {
    if (process.memoryUsage.rss() <= limit) return;
    writeSync(2, 'FATAL ERROR: process out of memory\\n');
    die();
  }, 100);`;

/**
 * Kills this worker, and what it started, when its parent is gone or it uses more than `megabytes`. It needs a thread:
 * a handler in an endless loop leaves the main one no turn.
 */
export function startWatchdog(megabytes: number): void {
  new Worker(SOURCE, { eval: true, workerData: megabytes * 2 ** 20, execArgv: [], env: {} }).unref();
}
