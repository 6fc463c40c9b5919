import { z } from 'zod';
import { SECOND } from '../common/duration.js';
import { callback, duration } from '../common/fields.js';

export const QUEUE_OPTIONS = Symbol('QUEUE_OPTIONS');

export const queueOptionsSchema = z.strictObject({
  /** A `redis://` URL, or BullMQ's `connection` option. Default: that of the app's `BullModule.forRoot()`. */
  connection: z
    .union([
      z.url({ protocol: /^rediss?$/, error: 'must be a redis:// URL' }),
      z.custom<object>((value) => typeof value === 'object'),
    ])
    .optional(),
  /** BullMQ's `createPostgresBackend`, for a queue with no Redis. */
  backendFactory: callback().optional(),
  /** Whether this process takes jobs. Default: only under `lazy-cron work`. */
  worker: z.boolean().optional(),
  /** Jobs at once in this process, if it is a worker. */
  concurrency: z.int().min(1).max(10_000).default(10),
  /** A worker counts as live for this long after it was last seen. */
  workerTimeout: duration({ min: SECOND }).prefault('5m'),
  /** A job that has waited this long is looked for. If it is gone, or has no live worker, its task is due again. */
  lostAfter: duration({ min: 100 }).prefault('10m'),
});

export interface LazyCronQueueOptions extends z.input<typeof queueOptionsSchema> {}
export type QueueSettings = z.output<typeof queueOptionsSchema>;
