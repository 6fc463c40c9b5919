import { z } from 'zod';
import { formatDuration, parseDuration } from './duration.js';

const DURATION_HINT = "must be a duration with a unit from ms to weeks, such as '90s', '15m' or '7d'";

/** A `Duration` in, milliseconds out. */
export function duration({ min = 1, max = Infinity } = {}) {
  return z.string({ error: DURATION_HINT }).transform((text, context) => {
    const ms = parseDuration(text);
    if (ms === undefined) return refuse(context, DURATION_HINT);
    if (ms < min) return refuse(context, `must be at least ${formatDuration(min)}`);
    if (ms > max) return refuse(context, `must be at most ${formatDuration(max)}`);
    return ms;
  });
}

/** A function, typed as `Fn`. */
export function callback<Fn extends (...args: never[]) => unknown>() {
  return z.custom<Fn>((value) => typeof value === 'function', { error: 'must be a function' });
}

/** A name or key: one line of text that PostgreSQL stores exactly as given. */
export function label(max: number) {
  return z
    .string()
    .min(1)
    .max(max)
    .refine((text) => text.isWellFormed() && !/\p{Cc}/u.test(text), { error: 'must have no control characters' });
}

export const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });

/** Fails the transform that `context` belongs to. */
export function refuse(context: z.core.ParsePayload, message: string): never {
  context.issues.push({ code: 'custom', message, input: context.value });
  return z.NEVER;
}
