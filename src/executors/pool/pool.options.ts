import { z } from 'zod';
import { DEFAULT_APP } from '../../common/app-module.js';
import { refuse } from '../../common/fields.js';
import { executorField } from '../../tasks/task.options.js';

const SIZE_HINT = "must be a size of 64MB or more, such as '512MB' or '2GB'";

/** A size in, megabytes out. */
const megabytesField = z.string({ error: SIZE_HINT }).transform((text, context) => {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([mg])i?b?$/.exec(text.trim().toLowerCase()) ?? [];
  const megabytes = Math.round(Number(amount) * (unit === 'g' ? 1024 : 1));
  return megabytes >= 64 ? megabytes : refuse(context, SIZE_HINT);
});

const settingsSchema = z.strictObject({
  /** The compiled root module that workers boot, as `file` or `file#Export`. */
  app: z.string().default(DEFAULT_APP),
  /** In place of `app`, for a bundled app: its script that calls `runLazyCron()`. */
  entry: z.string().optional(),
  /** Workers kept warm, and the most that one task uses at once. More are started while all are busy. */
  size: z.int().min(1).max(256).default(2),
  /** A worker is replaced after this many runs, which bounds what a leak can cost. */
  recycleAfter: z.int().min(1).default(10_000),
  /** A worker that uses more is killed, and its run fails. */
  memoryLimit: megabytesField.prefault('1GB'),
});

export const poolShape = {
  /** Where tasks run unless they say otherwise. */
  executor: executorField.default('process'),
  /** The workers of the `pool` executor. With `false`, its tasks run in this process. */
  pool: z.union([z.literal(false), settingsSchema]).prefault({}),
};

export type PoolSettings = z.output<typeof settingsSchema>;
export type PoolOptions = z.output<z.ZodObject<typeof poolShape>>;
