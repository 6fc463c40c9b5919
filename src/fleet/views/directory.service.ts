import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { check } from '../../common/check.js';
import { limitField, type Page } from '../../common/page.js';
import { Database } from '../../database/database.service.js';
import { SnapshotStore } from '../admission/snapshot.store.js';
import { type AuditEntry, AuditStore } from '../audit.store.js';
import { isId } from '../members/install.fields.js';
import { noSuchInstall } from '../members/roster.service.js';
import type { Alert } from '../monitoring/alert.js';
import { AlertStore } from '../monitoring/alert.store.js';
import { type Probe, ProbeStore } from '../monitoring/probe.store.js';
import {
  DirectoryStore,
  filterSchema,
  type InstallFilter,
  type InstallsQuery,
  installsQuerySchema,
} from './directory.store.js';
import { type InstallInfo, installInfo } from './install.view.js';
import { LadderStore, type Rung } from './ladder.store.js';

export type TimelineEntry = { at: Date } & (
  | { type: 'order'; order: Rung }
  | { type: 'alert'; alert: Alert }
  | { type: 'audit'; audit: AuditEntry }
);

const limitSchema = z.strictObject({ limit: limitField });

export type Limit = z.input<typeof limitSchema>;

/** What operators read about single installs. */
@Injectable()
export class Directory {
  constructor(
    private readonly database: Database,
    private readonly store: DirectoryStore,
    private readonly snapshots: SnapshotStore,
    private readonly ladder: LadderStore,
    private readonly alerts: AlertStore,
    private readonly audit: AuditStore,
    private readonly probeStore: ProbeStore,
  ) {}

  async list(query: InstallsQuery = {}): Promise<Page<InstallInfo> & { total: number }> {
    const checked = check('installs()', installsQuerySchema, query);
    const { ids, total } = await this.store.page(checked);
    const end = Number(checked.after) + ids.length;
    return { items: await this.describe(ids), next: end < total ? String(end) : undefined, total };
  }

  async ids(filter: InstallFilter = {}): Promise<string[]> {
    return this.store.ids(check('The filter', filterSchema, filter));
  }

  async get(id: string): Promise<InstallInfo> {
    const [install] = isId(id) ? await this.describe([id]) : [];
    if (!install) throw noSuchInstall(id);
    return install;
  }

  async describe(ids: string[]): Promise<InstallInfo[]> {
    const [rows, situation] = await Promise.all([this.store.rows(ids), this.snapshots.read(this.database, {})]);
    return rows.map((row) => installInfo(row, situation));
  }

  async timeline(installId: string, options: Limit = {}): Promise<TimelineEntry[]> {
    const query = { installId, ...check('timeline()', limitSchema, options) };
    await this.get(installId);
    const [alerts, orders, audit] = await Promise.all([
      this.alerts.list(query),
      this.ladder.list(query),
      this.audit.list(query),
    ]);
    const entries: TimelineEntry[] = [
      ...alerts.items.map((alert) => ({ type: 'alert' as const, at: alert.openedAt, alert })),
      ...orders.items.map((order) => ({ type: 'order' as const, at: order.createdAt, order })),
      ...audit.items.map((entry) => ({ type: 'audit' as const, at: entry.at, audit: entry })),
    ];
    return entries.sort((a, b) => b.at.getTime() - a.at.getTime()).slice(0, query.limit);
  }

  async probes(id: string, options: Limit = {}): Promise<Probe[]> {
    const { limit } = check('probes()', limitSchema, options);
    await this.get(id);
    return this.probeStore.list(id, limit);
  }
}
