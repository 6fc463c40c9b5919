import { join } from 'node:path';
import { fixture, ROOT, startProcess } from './process.js';

export const COMMAND = join(ROOT, 'dist/src/cli/main.js');

/** Runs the built `lazy-cron` command on a fixture app, which takes `options` from its environment. */
export function commandFor(options, { app = 'app.module', env = {}, cwd = ROOT }: any = {}) {
  return async (...args) => {
    const run = startProcess(COMMAND, {
      args: ['--app', fixture(app), ...args],
      env: { OPTIONS: JSON.stringify(options), ...env },
      cwd,
    });
    const { code } = await run.exited;
    const stdout = run.stdout.join('\n');
    return { code, stdout, output: run.lines.join('\n'), json: () => JSON.parse(stdout) };
  };
}
