import { z } from 'zod';
import { MINUTE } from '../common/duration.js';
import { callback, duration } from '../common/fields.js';

export interface TaskTrouble {
  name: string;
  problem: 'overdue' | 'failing';
  /** In words. */
  detail: string;
}

export const healthShape = {
  health: z
    .strictObject({
      /** A task that could have started this long ago, and has not, is overdue. */
      overdueAfter: duration({ min: MINUTE }).prefault('15m'),
      /** A task whose last this many runs all failed is failing. */
      failures: z.int().min(1).max(10).default(3),
      /** Called once, in one replica, when a task becomes overdue or failing. */
      onDegraded: callback<(trouble: TaskTrouble) => unknown>().optional(),
      /** Called once, in one replica, when it is neither any more. */
      onRecovered: callback<(task: { name: string }) => unknown>().optional(),
    })
    .prefault({}),
};

export type HealthOptions = z.output<z.ZodObject<typeof healthShape>>;
