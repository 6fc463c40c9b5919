import { z } from 'zod';
import { DAY } from '../common/duration.js';
import { duration } from '../common/fields.js';

export const schedulerShape = {
  /**
   * Whether a timer in this process ticks too. Default: once the HTTP server listens, so an app with no HTTP server
   * sets `true`. With `false` the process holds no timer and no LISTEN connection.
   */
  resident: z.boolean().optional(),
  /** Runs at once in this process: this many declared tasks, and this many stored schedules and one-offs. */
  concurrency: z.int().min(1).max(100_000).default(10),
  /** How long a silent runner keeps a claim. Shorter notices a crash sooner, and forgives a blocked event loop less. */
  lease: duration({ min: 100, max: DAY }).prefault('30s'),
  /** How long shutdown waits for runs before it aborts them. Keep it below your platform's grace period. */
  shutdownTimeout: duration({ min: 0 }).prefault('20s'),
  history: z
    .strictObject({
      /** Runs older than this are deleted. */
      maxAge: duration().prefault('30d'),
      /** Runs kept for each task. */
      maxRuns: z.int().min(10).default(1000),
      /** With `false`, only runs that did not succeed are kept. */
      successes: z.boolean().default(true),
    })
    .prefault({}),
};

export type SchedulerOptions = z.output<z.ZodObject<typeof schedulerShape>>;
