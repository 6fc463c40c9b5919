import { z } from 'zod';
import { callback, label } from '../common/fields.js';

/** Path globs such as `/webhooks/**`. The leading slash and the app's global prefix are optional. */
export const globsField = z.array(z.string().trim().pipe(label(500))).max(200);

export const gateShape = {
  /** How requests tick the scheduler. `false` leaves it to the timer, a cron and `deferRunIfDue()`. */
  gate: z
    .union([
      z.literal(false),
      z.strictObject({
        /** Paths that never tick, besides `/`, static files and the package's own routes. */
        exclude: globsField.default([]),
        /** Paths that tick although they are excluded. */
        include: globsField.default([]),
        /** `interceptor` is for hosts that call the app with no server socket. It does not see 404s. */
        via: z.enum(['server', 'interceptor']).default('server'),
        /** For hosts that freeze after the response: the platform's function that keeps the process awake. */
        waitUntil: callback<(work: Promise<unknown>) => unknown>().optional(),
      }),
    ])
    .prefault({}),
};

export type GateOptions = z.output<z.ZodObject<typeof gateShape>>;
