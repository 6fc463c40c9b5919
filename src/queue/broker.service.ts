import { Inject, Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import type { BackendFactory, Queue, QueueOptions, Worker } from 'bullmq';
import { MINUTE, SECOND } from '../common/duration.js';
import { InvalidInputError, UnavailableError } from '../common/errors.js';
import { importPeer } from '../common/optional-peer.js';
import { errorMessage, oneLine } from '../common/text.js';
import { settlesWithin } from '../common/timers.js';
import type { QueuedRun } from '../scheduler/claims/claim.store.js';
import { QUEUE_OPTIONS, type QueueSettings } from './queue.options.js';

/** A client that has lost Redis holds its commands instead of failing them. */
const PATIENCE = 2 * SECOND;
/** Each deploy that changes the set of tasks makes a new queue, so a long-lived process meets many. */
const OPEN_QUEUES = 8;
/** A job fails only if its worker cannot reach the database. Whether the task failed is the scheduler's business. */
const JOB_OPTIONS = {
  removeOnComplete: true,
  removeOnFail: true,
  attempts: 6,
  backoff: { type: 'exponential', delay: 500 },
};
const WAITING_STATES = ['waiting', 'delayed', 'prioritized'];

type BullConfig = Pick<QueueOptions, 'connection' | 'prefix'> & { backendFactory?: BackendFactory };

/** Everything that touches BullMQ. Each call answers or fails within two seconds. */
@Injectable()
export class Broker implements OnModuleInit {
  private readonly logger = new Logger('LazyCron');
  private readonly queues = new Map<string, Queue<QueuedRun>>();
  private bull!: typeof import('bullmq');
  private config!: BullConfig;
  private reportedAt = -Infinity;

  constructor(
    @Inject(QUEUE_OPTIONS) private readonly options: QueueSettings,
    private readonly discovery: DiscoveryService,
  ) {}

  async onModuleInit(): Promise<void> {
    const load = () => Promise.all([import('@nestjs/bullmq'), import('bullmq'), import('ioredis')]);
    const [{ getSharedConfigToken }, bull] = await importPeer(
      'LazyCronQueueModule',
      '@nestjs/bullmq bullmq ioredis',
      load,
    );
    this.bull = bull;
    const { connection, backendFactory } = this.options;
    const shared = this.discovery.getProviders().find(({ token }) => token === getSharedConfigToken());
    const own = connection && {
      connection: typeof connection === 'string' ? { url: connection } : connection,
      backendFactory,
    };
    this.config = (own ?? shared?.instance) as BullConfig;
    if (!this.config?.connection) {
      throw new InvalidInputError('LazyCronQueueModule: set connection, or import BullModule.forRoot({ connection }).');
    }
  }

  async add(runs: QueuedRun[]): Promise<void> {
    const addTo = ([name, group]: [string, QueuedRun[]]) =>
      this.queue(name).addBulk(
        group.map((data) => ({ name: data.name, data, opts: { ...JOB_OPTIONS, jobId: idOf(data.job) } })),
      );
    await this.promptly(() => Promise.all([...Map.groupBy(runs, ({ job }) => queueOf(job))].map(addTo)));
  }

  async isWaiting(job: string): Promise<boolean> {
    return WAITING_STATES.includes(await this.promptly(() => this.queue(queueOf(job)).getJobState(idOf(job))));
  }

  async ping(queue: string): Promise<void> {
    await this.promptly(() => this.queue(queue).getWaitingCount());
  }

  consume(queue: string, process: (run: QueuedRun) => Promise<void>): Worker<QueuedRun> {
    const { connection, prefix, backendFactory } = this.config;
    const options = { connection, prefix, concurrency: this.options.concurrency };
    // BullMQ refuses it too, but only after opening a connection that nothing can close.
    if (limitsRetries(connection)) {
      const error = new InvalidInputError("for a worker, the ioredis client's maxRetriesPerRequest must be null.");
      this.report(error);
      throw error;
    }
    const worker = new this.bull.Worker<QueuedRun>(
      queue,
      ({ data }) => process(data),
      options,
      backendFactory as undefined,
    );
    return worker.on('error', (error) => this.report(error));
  }

  async close(): Promise<void> {
    await Promise.all([...this.queues.values()].map((queue) => settlesWithin(queue.close(), PATIENCE)));
  }

  private queue(name: string): Queue<QueuedRun> {
    return this.queues.getOrInsertComputed(name, () => {
      for (const [oldest, queue] of [...this.queues].slice(0, 1 - OPEN_QUEUES)) {
        this.queues.delete(oldest);
        queue.close().catch(() => {});
      }
      const { connection, prefix, backendFactory } = this.config;
      const options = { connection, prefix, streams: { events: { maxLen: 100 } } };
      return new this.bull.Queue<QueuedRun>(name, options, backendFactory as undefined).on('error', (error) =>
        this.report(error),
      );
    });
  }

  private async promptly<T>(start: () => Promise<T>): Promise<T> {
    try {
      const call = start();
      if (await settlesWithin(call, PATIENCE)) return await call;
      throw new UnavailableError('no answer');
    } catch (error) {
      this.report(error);
      throw error;
    }
  }

  private report(error: unknown): void {
    if (performance.now() - this.reportedAt < MINUTE) return;
    this.reportedAt = performance.now();
    this.logger.warn(`The queue cannot be reached, so tasks run where they come due: ${oneLine(errorMessage(error))}`);
  }
}

const queueOf = (job: string) => job.slice(0, job.indexOf('/'));
const idOf = (job: string) => job.slice(job.indexOf('/') + 1);

/** Whether it is a ready-made ioredis client, or cluster, that gives up on a command. */
function limitsRetries(connection: object): boolean {
  type Retries = { maxRetriesPerRequest?: number | null };
  const { options } = connection as { options?: Retries & { redisOptions?: Retries } };
  return Boolean((options?.redisOptions ?? options)?.maxRetriesPerRequest);
}
