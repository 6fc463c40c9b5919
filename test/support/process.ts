import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished, vi } from 'vitest';

export const ROOT = join(import.meta.dirname, '../..');

/** The compiled form of a file in `test/fixtures`, which imports the built package as a user's app would. */
export const fixture = (name) => join(ROOT, 'build/fixtures', `${name}.js`);

/** Starts a Node program, which is killed when the test ends if it is still running. */
export function startProcess(script, { args = [], env = {}, cwd = ROOT }: any = {}) {
  const child = spawn(process.execPath, [script, ...args], { cwd, env: { ...process.env, NO_COLOR: '1', ...env } });
  const lines: string[] = [];
  const stdout: string[] = [];
  createInterface(child.stdout).on('line', (line) => lines.push(line) && stdout.push(line));
  createInterface(child.stderr).on('line', (line) => lines.push(line));
  const exited = once(child, 'close').then(([code, signal]) => ({ code, signal }));
  onTestFinished(async () => {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  });
  return {
    child,
    /** Both streams. */
    lines,
    stdout,
    exited,
    matching: (pattern: RegExp) => lines.filter((line) => pattern.test(line)),
    /** The first match, once there is one. */
    waitFor: (pattern: RegExp, timeout = 40_000) =>
      vi.waitFor(
        () => {
          const match = lines.map((line) => pattern.exec(line)).find(Boolean);
          if (!match) throw new Error(`No line matches ${pattern}:\n${lines.slice(-40).join('\n')}`);
          return match;
        },
        { timeout, interval: 10 },
      ),
  };
}
