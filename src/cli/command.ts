import type { ParseArgsOptionDescriptor } from 'node:util';
import type { INestApplicationContext } from '@nestjs/common';
import type { CommandLocation } from '../admin/crontab.js';
import type { WithoutDatabase } from '../database/target.js';

export const EXIT = {
  ok: 0,
  /** A task failed, or a check found a problem. */
  failed: 1,
  /** The arguments are wrong, or ask for what cannot be done. */
  usage: 2,
  /** The app did not boot, or its database cannot be used. */
  unavailable: 3,
  /** The task was running already. */
  busy: 4,
} as const;

export interface Invocation {
  /** The app's own module, booted without listening. */
  app: INestApplicationContext;
  args: string[];
  flags: Record<string, string | boolean | undefined>;
  /** How to run this same command again, from cron. */
  location: CommandLocation;
}

export interface Report {
  /** What `--json` prints. */
  data: unknown;
  text: string;
  exitCode?: number;
}

export interface Command {
  /** One word, or two. */
  name: string;
  /** As in help: `<required> [optional]`. */
  args?: string;
  flags?: Record<string, ParseArgsOptionDescriptor & { value?: string; help: string }>;
  summary: string;
  /** Default: `refuse`. */
  withoutDatabase?: WithoutDatabase;
  run(invocation: Invocation): Report | Promise<Report>;
}
