/** Node fires a timer with a longer delay than this at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;

/** Whether `promise` settles, either way, within `ms`. */
export async function settlesWithin(
  promise: Promise<unknown>,
  ms: number,
  { keepAlive = true } = {},
): Promise<boolean> {
  const { promise: timedOut, resolve } = Promise.withResolvers<boolean>();
  const timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER), false);
  if (!keepAlive) timer.unref();
  const settled = () => true;
  try {
    return await Promise.race([promise.then(settled, settled), timedOut]);
  } finally {
    clearTimeout(timer);
  }
}

/** The real ones, since Jest's fake timers replace even these, and `dispatch()` must still resolve in an app's tests. */
export const nextTick = process.nextTick.bind(process);
const { queueMicrotask, setImmediate } = globalThis;

/** Calls back once every promise chain that can advance has, and before any I/O. */
export function afterMicrotasks(callback: () => void): void {
  queueMicrotask(() => nextTick(callback));
}

/** Resolves once this turn of the event loop has handled the I/O that is ready. */
export function afterPendingIo(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}
