import { backoff } from '../../common/backoff.js';
import { MINUTE, SECOND } from '../../common/duration.js';
import type { PoolSettings } from './pool.options.js';
import type { WorkerProcess } from './worker-process.js';

/** A worker beyond `size` goes after idling this long. */
const SURPLUS_IDLE = MINUTE;

/** Lends warm workers. It keeps one more than are in use, so that neither a long run nor a recycling delays the next. */
export class WorkerPool {
  /** Off for a command that runs what is due and exits: it starts only the workers that it needs. */
  private keepsWarm = false;
  private readonly all = new Set<WorkerProcess>();
  /** Those that have another run in them, with how many they have had. */
  private readonly serving = new Map<WorkerProcess, number>();
  private readonly booting = new Set<WorkerProcess>();
  private readonly idle: WorkerProcess[] = [];
  private readonly waiting: PromiseWithResolvers<WorkerProcess>[] = [];
  private bootFailures = 0;
  private retryTimer?: NodeJS.Timeout;
  private trimTimer?: NodeJS.Timeout;
  private closed = false;

  constructor(
    private readonly settings: PoolSettings,
    private readonly start: () => WorkerProcess,
    private readonly onBootFailure: (error: Error) => void,
  ) {}

  warmUp(): void {
    this.keepsWarm = true;
    this.balance();
  }

  /** Rejecting the request withdraws it. */
  request(): PromiseWithResolvers<WorkerProcess> {
    const request = Promise.withResolvers<WorkerProcess>();
    this.waiting.push(request);
    this.balance();
    return {
      ...request,
      reject: (reason) => {
        if (remove(this.waiting, request)) request.reject(reason);
      },
    };
  }

  release(worker: WorkerProcess): void {
    if (worker.usable && this.serving.has(worker)) this.idle.push(worker);
    else this.retire(worker);
    this.balance();
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.retryTimer);
    clearTimeout(this.trimTimer);
    for (const worker of this.booting) worker.kill();
    await Promise.all([...this.all].map((worker) => worker.close()));
  }

  private balance(): void {
    while (this.waiting.length > 0 && this.idle.length > 0) {
      const worker = this.idle.pop()!;
      if (!worker.usable) continue;
      const runs = this.serving.get(worker)! + 1;
      // Its replacement boots during its last run.
      if (runs < this.settings.recycleAfter) this.serving.set(worker, runs);
      else this.serving.delete(worker);
      this.waiting.shift()!.resolve(worker);
    }

    const lacksSpare = this.serving.size < this.settings.size || this.idle.length + this.booting.size === 0;
    const needed = this.waiting.length > this.booting.size || (this.keepsWarm && lacksSpare && !this.retryTimer);
    // A few at a time: most waits end with a busy worker coming free, long before a new one has booted.
    if (needed && !this.closed && this.booting.size < this.settings.size) this.boot();
    if (this.serving.size > this.settings.size) this.trimTimer ??= setTimeout(() => this.trim(), SURPLUS_IDLE).unref();
  }

  private boot(): void {
    const worker = this.start();
    this.all.add(worker);
    this.booting.add(worker);
    this.serving.set(worker, 0);
    worker.ready.then(
      () => {
        this.booting.delete(worker);
        this.bootFailures = 0;
        this.release(worker);
      },
      (error: Error) => this.failedToBoot(worker, error),
    );
    void worker.gone.then(() => {
      this.all.delete(worker);
      this.serving.delete(worker);
      remove(this.idle, worker);
      if (!this.booting.has(worker)) this.balance();
    });
    this.balance();
  }

  private failedToBoot(worker: WorkerProcess, error: Error): void {
    this.booting.delete(worker);
    this.serving.delete(worker);
    if (this.closed) return;
    if (this.bootFailures++ === 0) this.onBootFailure(error);
    for (const request of this.waiting.splice(0)) request.reject(error);
    const retry = () => {
      this.retryTimer = undefined;
      this.balance();
    };
    this.retryTimer ??= setTimeout(retry, backoff(this.bootFailures, SECOND, 5 * MINUTE)).unref();
  }

  private trim(): void {
    this.trimTimer = undefined;
    while (this.serving.size > this.settings.size && this.idle.length > 1) this.retire(this.idle.shift()!);
    this.balance();
  }

  private retire(worker: WorkerProcess): void {
    this.serving.delete(worker);
    void worker.close();
  }
}

function remove<T>(list: T[], item: T): boolean {
  const index = list.indexOf(item);
  return index >= 0 && list.splice(index, 1).length > 0;
}
