const SIGNALS = ['SIGTERM', 'SIGINT'] as const;

/** `alone` tells it that nothing else handles the signal, so the process ends right after. */
type Drain = (alone: boolean) => Promise<void>;

/** One set for the process, since several apps in it must all finish before the signal goes on. */
const drains = new Set<Drain>();

/**
 * Drains on a termination signal, whether or not the app has enabled shutdown hooks. Returns the undo.
 *
 * Nest ends the process by raising the signal again, which a lasting listener would swallow; so ours hears it once.
 */
export function drainOnSignal(drain: Drain): () => void {
  if (drains.size === 0) for (const signal of SIGNALS) process.prependOnceListener(signal, onSignal);
  drains.add(drain);
  return () => {
    if (drains.delete(drain) && drains.size === 0) stopListening();
  };
}

function onSignal(signal: NodeJS.Signals): void {
  stopListening();
  const alone = process.listenerCount(signal) === 0;
  const draining = [...drains].map((drain) => drain(alone));
  drains.clear();
  void Promise.allSettled(draining).then(() => alone && process.kill(process.pid, signal));
}

function stopListening(): void {
  for (const signal of SIGNALS) process.off(signal, onSignal);
}
