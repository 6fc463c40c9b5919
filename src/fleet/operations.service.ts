import { Injectable } from '@nestjs/common';
import type { Sql } from '../database/sql.js';
import { OutageLog } from '../scheduler/outage-log.service.js';
import { Admission } from './admission/admission.service.js';
import { type AuditNote, AuditStore } from './audit.store.js';
import { FleetLock } from './fleet-lock.store.js';
import type { AlertChange } from './monitoring/alert.js';
import { AlertStore } from './monitoring/alert.store.js';
import { Alerts } from './monitoring/alerts.service.js';

/** An operator's change in the making. */
export interface Change {
  sql: Sql;
  now: number;
  notes: AuditNote[];
  alerts: AlertChange[];
  /** Set it to `false` for a change that can make neither room nor work. */
  admits: boolean;
}

/** What every change by an operator has in common: the lock, the audit log, and admission straight after. */
@Injectable()
export class Operations {
  constructor(
    private readonly lock: FleetLock,
    private readonly audit: AuditStore,
    private readonly alertStore: AlertStore,
    private readonly alerts: Alerts,
    private readonly admission: Admission,
    private readonly outage: OutageLog,
  ) {}

  async change<T>(actor: string, work: (change: Change) => Promise<T>): Promise<T> {
    const { result, change, alerted } = await this.lock.hold(async (sql, now) => {
      const change: Change = { sql, now, notes: [], alerts: [], admits: true };
      const result = await work(change);
      await this.audit.add(sql, actor, change.notes);
      return { result, change, alerted: await this.alertStore.change(sql, change.alerts) };
    });
    if (alerted) this.alerts.sendSoon();
    if (change.admits) {
      // The change is committed, so its caller must get the result, which may be a key that is shown only once.
      const installIds = change.notes.flatMap(({ installId }) => installId ?? []);
      await this.admission.review(installIds).catch((error: unknown) => this.outage.failed(error));
    }
    return result;
  }
}
