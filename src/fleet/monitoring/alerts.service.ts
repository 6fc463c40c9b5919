import { Inject, Injectable } from '@nestjs/common';
import { Batcher } from '../../common/batcher.js';
import { Database } from '../../database/database.service.js';
import type { NewNotice } from '../../notify/notice.js';
import { Outbox } from '../../notify/outbox.service.js';
import { Background } from '../background.service.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import { type Alert, type AlertChange, RECOVERIES } from './alert.js';
import { AlertStore } from './alert.store.js';

const BATCH = 1000;

/** Moves alerts that have opened or cleared into the outbox, each once. */
@Injectable()
export class Alerts {
  private readonly sending = new Batcher<void, void>(async () => {
    while ((await this.sendBatch()) === BATCH);
    return [];
  }, Infinity);

  constructor(
    @Inject(FLEET_OPTIONS) settings: FleetSettings,
    private readonly store: AlertStore,
    private readonly database: Database,
    private readonly outbox: Outbox,
    private readonly background: Background,
  ) {
    outbox.useChannels('fleet', settings.alerts);
  }

  async change(changes: AlertChange[]): Promise<void> {
    if (await this.store.change(this.database, changes)) await this.send();
  }

  send(): Promise<void> {
    return this.sending.add();
  }

  sendSoon(): void {
    void this.background.run(() => this.send());
  }

  private sendBatch(): Promise<number> {
    return this.database.transaction(async (sql) => {
      const alerts = await this.store.takeUnsent(sql, BATCH);
      const notices = alerts.flatMap((alert) => alert.unsent.flatMap((event) => noticeOf(alert, event) ?? []));
      await this.outbox.send(notices, { source: 'fleet', sql });
      return alerts.length;
    });
  }
}

function noticeOf({ id, kind, installId, name, message }: Alert, event: 'opened' | 'cleared'): NewNotice | undefined {
  const data = { alertId: id, ...(installId && { installId }) };
  const [title = '', ...detail] = message.split('\n');
  if (event === 'opened') return { kind, level: 'alert', title, detail: detail.join('\n') || undefined, data };
  const recovery = RECOVERIES[kind];
  return recovery ? { kind, level: 'recovery', title: name ? `${name} ${recovery}` : recovery, data } : undefined;
}
