import { afterMicrotasks } from './timers.js';

const SMALL_BATCH = 100;

interface Entry<Item, Result> {
  item: Item;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

/**
 * Lets concurrent callers share one write. A batch is whatever arrived in the same tick
 * or while the last one was being written, and each caller is answered only when its own batch has been.
 */
export class Batcher<Item, Result> {
  private waiting: Entry<Item, Result>[] = [];
  private writing = false;

  /** `write` returns one result for each item, in order. */
  constructor(
    private readonly write: (items: Item[]) => Promise<readonly Result[]>,
    private readonly maxSize = 1000,
    /** For callers who can wait: milliseconds to gather more after a small batch, so that a busy stream costs less. */
    private readonly pause = 0,
  ) {}

  add(item: Item): Promise<Result> {
    const { promise, resolve, reject } = Promise.withResolvers<Result>();
    this.waiting.push({ item, resolve, reject });
    if (!this.writing) {
      this.writing = true;
      this.flushSoon();
    }
    return promise;
  }

  /** Callers who were just answered can still join the next batch. */
  private flushSoon(): void {
    afterMicrotasks(() => void this.flush());
  }

  private async flush(): Promise<void> {
    const batch = this.waiting.splice(0, this.maxSize);
    if (batch.length === 0) {
      this.writing = false;
      return;
    }
    try {
      const results = await this.write(batch.map(({ item }) => item));
      batch.forEach(({ resolve }, index) => resolve(results[index] as Result));
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
    const worthWaiting = this.pause > 0 && this.waiting.length > 0 && this.waiting.length < SMALL_BATCH;
    if (worthWaiting) setTimeout(() => void this.flush(), this.pause);
    else this.flushSoon();
  }
}
