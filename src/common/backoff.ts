/** The wait before try `failures + 1`: `first`, doubling, up to `max`. */
export function backoff(failures: number, first: number, max: number): number {
  return Math.min(max, first * 2 ** Math.max(0, failures - 1));
}

/** A random wait between half of `ms` and all of it, so that waiters spread out at the maximum backoff too. */
export function withJitter(ms: number): number {
  return Math.round(ms * (0.5 + Math.random() / 2));
}
