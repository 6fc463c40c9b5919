import { AsyncLocalStorage } from 'node:async_hooks';

interface Recorder {
  record(text: string): void;
}

const current = new AsyncLocalStorage<Recorder | undefined>();
const tapped = new WeakSet<NodeJS.WriteStream>();

/**
 * Runs `work`, and copies to `recorder` whatever it or its callbacks write to stdout or stderr. That is where
 * `console` and Nest's logger both end up, and the async context keeps concurrent runs apart.
 */
export function captureOutput<T>(recorder: Recorder, work: () => T): T {
  tap(process.stdout);
  tap(process.stderr);
  return current.run(recorder, work);
}

/** Runs `work` with its writes copied to no run. */
export function withoutCapture(work: () => void): void {
  current.run(undefined, work);
}

function tap(stream: NodeJS.WriteStream): void {
  if (tapped.has(stream)) return;
  tapped.add(stream);
  const write = stream.write.bind(stream) as (...args: unknown[]) => boolean;
  stream.write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
    const accepted = write(chunk, ...rest);
    current.getStore()?.record(typeof chunk === 'string' ? chunk : Buffer.from(chunk).toString());
    return accepted;
  };
}
