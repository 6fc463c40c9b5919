import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

export const range = (count) => Array.from({ length: count }, (_, index) => index);

/** Epoch milliseconds, with a fraction. */
export const preciseNow = () => performance.timeOrigin + performance.now();

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export const median = (values) => percentile(values, 0.5);

/** Milliseconds that `work` takes. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function medianTime(repeats, work) {
  const times = [];
  while (times.length < repeats) times.push(await timed(work));
  return median(times);
}

export async function sql({ databaseUrl }, text) {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** Counts runs by id, and fails the trial if one happens twice or is missing. */
export class Tally {
  #seen = new Set();
  #all = Promise.withResolvers();
  #doubled;

  constructor(expected) {
    this.expected = expected;
  }

  get count() {
    return this.#seen.size;
  }

  /** The clock starts here, or with the first run if that came sooner. */
  start() {
    this.first ??= preciseNow();
  }

  record = (id) => {
    if (this.#seen.has(id)) this.#doubled = id;
    this.#seen.add(id);
    this.last = preciseNow();
    this.start();
    if (this.count === this.expected) this.#all.resolve();
  };

  /** With `orSample`, a contender that is not done in time is judged by what it did until then. */
  async finished(patience, { orSample = false } = {}) {
    await Promise.race([this.#all.promise, sleep(patience, undefined, { ref: false })]);
    const { count, first, last } = this;
    await sleep(200);
    if (this.#doubled !== undefined) throw new Error(`Run ${this.#doubled} happened twice.`);
    if (count < this.expected && !orSample) throw new Error(`Only ${count} of ${this.expected} runs happened.`);
    return { last, perSecond: (count / (last - first)) * 1000 };
  }
}
