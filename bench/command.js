import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

const ROOT = join(import.meta.dirname, '..');
/** The tests' small app, as built. */
export const APP = join(ROOT, 'build/fixtures/jobs.module.js');

/** Runs the `lazy-cron` command on it. */
export function command(options, ...args) {
  const env = { ...process.env, OPTIONS: JSON.stringify(options) };
  execFileSync(process.execPath, [join(ROOT, 'dist/src/cli/main.js'), '--app', APP, ...args], { env });
}
