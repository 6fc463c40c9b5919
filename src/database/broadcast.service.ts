import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type pg from 'pg';
import { backoff, withJitter } from '../common/backoff.js';
import { MINUTE } from '../common/duration.js';
import { settlesWithin } from '../common/timers.js';
import { Database } from './database.service.js';

/** Something is due at `at`. */
export type DueNotice = [name: string, kind: string, at: number];

/** With no `due`, anything may have changed, and the receiver reads again. */
export interface Notice {
  from?: string;
  due?: DueNotice[];
}

/** NOTIFY serialises commits across the server, so a busy process sends at most one in this many milliseconds. */
const PAUSE = 20;
/** More would not fit in a payload. */
const MOST_PER_NOTICE = 8;
const ECHO_PATIENCE = 3000;

/** Tells the other processes that something changed. It only saves time: each reads again within a minute anyway. */
@Injectable()
export class Broadcast {
  private readonly id = randomUUID();
  private readonly due = new Map<string, DueNotice>();
  private changed = false;
  private sending?: Promise<void>;
  private readonly closing = new AbortController();
  private listener?: pg.Client;

  constructor(private readonly database: Database) {}

  get channel(): string {
    return this.database.schema;
  }

  announceDue(name: string, kind: string, at: number): void {
    const key = `${kind} ${name}`;
    if (at < (this.due.get(key)?.[2] ?? Infinity)) this.due.set(key, [name, kind, at]);
    this.sending ??= this.send();
  }

  announceChange(): void {
    this.changed = true;
    this.sending ??= this.send();
  }

  /** Calls `receive` for other processes' notices, and with `{}` whenever some may have been missed. */
  listen(receive: (notice: Notice) => void): void {
    if (!this.database.isEmbedded) void this.keepListening(receive);
  }

  /** Whether a notice gets through to a listener. A pooler in transaction mode loses them. */
  async echoes(): Promise<boolean> {
    const client = (await this.database.newClient()).on('error', () => {});
    const heard = new Promise((resolve) => client.once('notification', resolve));
    try {
      await client.connect();
      await client.query(`LISTEN "${this.channel}"`);
      await this.notify({ due: [] });
      return await settlesWithin(heard, ECHO_PATIENCE);
    } finally {
      await client.end();
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    await settlesWithin(Promise.all([this.sending, this.listener?.end()]), 1000);
  }

  private async send(): Promise<void> {
    // Whoever announced this goes first.
    await sleep(0);
    while (this.changed || this.due.size > 0) {
      const due = this.changed || this.due.size > MOST_PER_NOTICE ? undefined : [...this.due.values()];
      this.changed = false;
      this.due.clear();
      if (this.database.isEmbedded) break;
      await this.notify({ due }).catch(() => {});
      if (!this.closing.signal.aborted) await sleep(PAUSE);
    }
    this.sending = undefined;
  }

  private async notify(notice: Notice): Promise<void> {
    await this.database.query('SELECT pg_notify($1, $2)', [this.channel, JSON.stringify({ from: this.id, ...notice })]);
  }

  private async keepListening(receive: (notice: Notice) => void): Promise<void> {
    const { signal } = this.closing;
    for (let failures = 1; !signal.aborted; failures++) {
      let client: pg.Client | undefined;
      try {
        client = this.listener = await this.database.newClient();
        const lost = new Promise((resolve) => client!.on('error', resolve).on('end', () => resolve(undefined)));
        client.on('notification', ({ payload }) => {
          const notice = parseNotice(payload);
          if (notice.from !== this.id) receive(notice);
        });
        if (signal.aborted) return;
        await client.connect();
        await client.query(`LISTEN "${this.channel}"`);
        failures = 1;
        receive({});
        await lost;
      } catch {
        // The runner reports an outage; here it only means trying again.
      }
      void client?.end();
      await sleep(withJitter(backoff(failures, 200, MINUTE / 4)), undefined, { signal, ref: false }).catch(() => {});
    }
  }
}

/** Anyone may NOTIFY the channel, by hand too. What is not one of our notices means "read again". */
function parseNotice(payload = ''): Notice {
  try {
    const { from, due } = JSON.parse(payload) as { from?: string; due?: unknown[][] };
    return { from, due: due?.map(([name, kind, at]) => [String(name), String(kind), Number(at) || 0]) };
  } catch {
    return {};
  }
}
