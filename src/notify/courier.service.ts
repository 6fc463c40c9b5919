import { hash } from 'node:crypto';
import { Injectable, Logger } from '@nestjs/common';
import { backoff, withJitter } from '../common/backoff.js';
import { formatDuration, MINUTE, SECOND } from '../common/duration.js';
import { errorMessage, oneLine, storableText } from '../common/text.js';
import { settlesWithin } from '../common/timers.js';
import { DELIVERY_TIMEOUT } from './channels.js';
import { type AlertMessage, toMessage } from './notice.js';
import { type Claimed, type Destination, OutboxStore } from './outbox.store.js';

/** Notices raised within this time of each other share a message. */
const GROUPING_DELAY = 500;
const MOST_PER_MESSAGE = 1000;
const LEASE = 2 * DELIVERY_TIMEOUT;
const RETRY = { first: 5 * SECOND, max: 15 * MINUTE };
const CLOSE_PATIENCE = 10 * SECOND;

type Send = (message: AlertMessage, recipients: string) => Promise<void>;

/** Empties the outbox. Its timer is its own, so it works when the scheduler does not, and is set only while rows wait. */
@Injectable()
export class Courier {
  private readonly logger = new Logger('LazyCron');
  private readonly channels = new Map<string, Send>();
  private readonly draining = new Map<string, Promise<void>>();
  private readonly passes = new Set<Promise<void>>();
  private timer?: NodeJS.Timeout;
  private timerAt = Infinity;
  private closed = false;

  constructor(private readonly store: OutboxStore) {}

  /** A process delivers only to the channels that it has been given. */
  addChannel(channel: string, send: Send): void {
    this.channels.set(channel, send);
  }

  backlog() {
    return this.store.backlog([...this.channels.keys()]);
  }

  /** Makes a pass within `ms`. */
  wake(ms = GROUPING_DELAY): void {
    const at = performance.now() + ms;
    if (this.closed || this.channels.size === 0 || at >= this.timerAt) return;
    clearTimeout(this.timer);
    this.timerAt = at;
    this.timer = setTimeout(() => void this.flush(), ms).unref();
  }

  /** One pass: delivers what is due, and sets the timer for the rest. It never rejects. */
  async flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timerAt = Infinity;
    if (this.channels.size === 0) return;
    // The scheduler reports a database outage; here it only means trying again.
    const pass = this.pass().catch(() => this.wake(RETRY.first));
    this.passes.add(pass);
    await pass;
    this.passes.delete(pass);
  }

  /** Delivers what this process still owes. What fails stays stored for the next one. */
  async close(): Promise<void> {
    this.closed = true;
    const last = this.timerAt < Infinity ? [this.flush()] : [];
    await settlesWithin(Promise.all([...this.passes, ...last]), CLOSE_PATIENCE);
  }

  private async pass(): Promise<void> {
    const drains = (await this.backlog()).map(async ({ dueIn, ...destination }) => {
      const key = `${destination.channel} ${destination.recipients}`;
      if (dueIn > 0 && !this.draining.has(key)) return this.wake(Math.min(Math.ceil(dueIn), RETRY.max));
      // It follows a drain in progress, which may have looked for more just before these rows were committed.
      const next = () => this.drain(destination);
      const drain = (this.draining.get(key) ?? Promise.resolve()).then(next, next);
      this.draining.set(key, drain);
      await drain.finally(() => this.draining.get(key) === drain && this.draining.delete(key));
    });
    await Promise.all(drains);
  }

  private async drain(destination: Destination): Promise<void> {
    const limit = destination.recipients ? 1 : MOST_PER_MESSAGE;
    let batch = await this.store.claim(destination, limit, LEASE);
    // Another replica has the rows, and may die with them.
    if (batch.length === 0) this.wake(RETRY.first);
    while (batch.length > 0 && (await this.deliver(destination, batch))) {
      batch = await this.store.claim(destination, limit, LEASE);
    }
  }

  private async deliver(destination: Destination, batch: Claimed[]): Promise<boolean> {
    const ids = batch.map(({ id }) => id);
    const notices = batch.map(({ notice }) => notice);
    const message = toMessage(`msg_${hash('sha256', JSON.stringify([ids, notices])).slice(0, 32)}`, notices);
    try {
      await this.channels.get(destination.channel)!(message, destination.recipients);
    } catch (error) {
      const reason = storableText(oneLine(errorMessage(error)), 500);
      const wait = withJitter(backoff(batch[0]!.attempts, RETRY.first, RETRY.max));
      this.logger.warn(
        `Could not deliver "${message.title}" to ${destination.channel}: ${reason}. ` +
          `Trying again in ${formatDuration(wait, 1)}.`,
      );
      await this.store.postpone(destination, ids, wait, reason);
      this.wake(wait);
      return false;
    }
    await this.store.remove(destination, ids);
    return true;
  }
}
