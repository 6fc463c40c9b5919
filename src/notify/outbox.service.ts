import { Inject, Injectable, Logger, type OnApplicationBootstrap } from '@nestjs/common';
import { Clock } from '../common/clock.js';
import { DAY, formatDuration } from '../common/duration.js';
import { LAZY_CRON_OPTIONS } from '../common/options.token.js';
import { oneLine } from '../common/text.js';
import { Database } from '../database/database.service.js';
import type { Sql } from '../database/sql.js';
import type { Alerts } from './alerts.options.js';
import { alertChannels, type ChannelName, deliver, loadMailer } from './channels.js';
import { Courier } from './courier.service.js';
import { type NewNotice, type Notice, toNotice } from './notice.js';
import { type Backlog, type Destination, OutboxStore } from './outbox.store.js';

const KEPT_FOR = 30 * DAY;

/** Whose `alerts` option a notice goes by. One that has no channel uses the other's. */
export type NoticeSource = 'scheduler' | 'fleet';

export interface SendOptions {
  /** Default `scheduler`. */
  source?: NoticeSource;
  /** What `Database.transaction` passed. The notices are then sent only if that transaction commits. */
  sql?: Sql;
}

/** Takes notices, and stores them until each channel has had them. */
@Injectable()
export class Outbox implements OnApplicationBootstrap {
  private readonly logger = new Logger('LazyCron');
  private readonly sources = new Map<NoticeSource, Alerts>();

  constructor(
    @Inject(LAZY_CRON_OPTIONS) options: { alerts?: Alerts },
    private readonly store: OutboxStore,
    private readonly courier: Courier,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {
    this.useChannels('scheduler', options.alerts);
  }

  async onApplicationBootstrap(): Promise<void> {
    if (this.canMail) await loadMailer();
  }

  /** Whether a notice with `mailTo` has a server to go through. */
  get canMail(): boolean {
    return this.sources.values().some(({ smtp }) => smtp);
  }

  /** Call it before the app bootstraps, from a constructor. */
  useChannels(source: NoticeSource, alerts: Alerts = {}): void {
    this.sources.set(source, alerts);
    for (const name of Object.keys(alerts) as ChannelName[]) {
      if (!alerts[name]) continue;
      this.courier.addChannel(`${source}:${name}`, (message, to) => deliver(alerts, name, message, to));
    }
  }

  /** Resolves once the notices are stored. Delivery follows, and is retried until it succeeds. */
  async send(given: NewNotice | NewNotice[], { source = 'scheduler', sql = this.database }: SendOptions = {}) {
    const routed = [given]
      .flat()
      .map((one) => ({ notice: toNotice(one, this.clock.now()), destinations: this.destinations(one, source) }));
    const entries = routed.flatMap(({ notice, destinations }) => destinations.map((to) => ({ ...to, notice })));
    if (entries.length > 0) await this.store.add(sql, entries);

    const committed = () => {
      if (entries.length > 0) this.courier.wake();
      for (const { notice, destinations } of routed) if (destinations.length === 0) this.log(notice);
    };
    if (sql.afterCommit) sql.afterCommit(committed);
    else committed();
  }

  /** Delivers what is due now, and resolves when each channel has taken it or failed. */
  flush(): Promise<void> {
    return this.courier.flush();
  }

  /** What has not been delivered yet, and why. */
  backlog(): Promise<Backlog[]> {
    return this.courier.backlog();
  }

  /** The retention rule. */
  async expire(): Promise<number> {
    const count = await this.store.expire(KEPT_FOR);
    if (count > 0) this.logger.warn(`Dropped ${count} notice(s) that no channel took in ${formatDuration(KEPT_FOR)}.`);
    return count;
  }

  private destinations({ mailTo }: Pick<NewNotice, 'mailTo'>, source: NoticeSource): Destination[] {
    const recipients = mailTo?.join(', ') ?? '';
    for (const owner of [source, ...this.sources.keys()]) {
      const alerts = this.sources.get(owner) ?? {};
      const names = recipients ? (alerts.smtp ? ['smtp'] : []) : alertChannels(alerts);
      if (names.length > 0) return names.map((name) => ({ channel: `${owner}:${name}`, recipients }));
    }
    return [];
  }

  private log({ level, title, detail }: Notice): void {
    this.logger[level === 'alert' ? 'warn' : 'log'](detail ? `${title} | ${oneLine(detail)}` : title);
  }
}
