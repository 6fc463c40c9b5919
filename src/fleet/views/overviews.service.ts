import { Inject, Injectable } from '@nestjs/common';
import { NotFoundError } from '../../common/errors.js';
import { Database } from '../../database/database.service.js';
import { Heartbeat, type HeartbeatStatus } from '../../scheduler/heartbeat.service.js';
import { SnapshotStore } from '../admission/snapshot.store.js';
import { planOf } from '../backups/backup.policy.js';
import { BackupStore } from '../backups/backup.store.js';
import { capacityWarning, type SlotBucket, slotsOfDay } from '../backups/capacity.policy.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import type { InstallStatus } from '../members/install.js';
import type { AlertKind } from '../monitoring/alert.js';
import { findRelease, type ReleaseRef } from '../releases/releases.service.js';
import { type Census, CensusStore } from './census.store.js';
import { describePlan, type PlanInfo } from './install.view.js';
import { LadderStore, type Rung } from './ladder.store.js';
import { releaseInfo, type ReleaseInfo, type Rollout, rolloutOf } from './rollout.policy.js';

export interface Overview {
  now: Date;
  heartbeat: HeartbeatStatus;
  installs: Record<InstallStatus | 'total' | 'unlicensed', number>;
  /** By product, newest first. `version` is `null` for installs that have never checked in. */
  versions: { product: string; version: string | null; installs: number }[];
  slots: { runCap: number; runCapOverridden: boolean; serverCap: number; waiting: number; holders: Rung[] };
  backups: { planned: number; doneInLastDay: number; never: number; failing: number; overdue: number };
  alerts: { open: number; byKind: Partial<Record<AlertKind, number>> };
}

export interface BackupSlots {
  /** The fleet's plan. */
  plan: PlanInfo;
  /** A day from now, in quarters of an hour. */
  buckets: SlotBucket[];
  /** Why the backups cannot fit their window, if they cannot. */
  warning: string | null;
}

/** What operators read about the fleet as a whole. */
@Injectable()
export class Overviews {
  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly database: Database,
    private readonly snapshots: SnapshotStore,
    private readonly counts: CensusStore,
    private readonly ladder: LadderStore,
    private readonly backups: BackupStore,
    private readonly heartbeat: Heartbeat,
  ) {}

  async overview(): Promise<Overview> {
    const [{ groups, alerts, unlicensed, runCapOverridden }, { now, runCap }, holders, heartbeat] = await Promise.all([
      this.counts.census(),
      this.situation(),
      this.ladder.holders(),
      this.heartbeat.read(),
    ]);
    const total = (
      field: 'installs' | 'ready' | 'backingUp' | 'backedUpToday' | 'neverBackedUp',
      of: Census['groups'] = groups,
    ) => of.reduce((sum, group) => sum + group[field], 0);
    const being = (wanted: InstallStatus) =>
      total(
        'installs',
        groups.filter(({ status }) => status === wanted),
      );
    const byVersion = Map.groupBy(groups, ({ product, version }) => JSON.stringify([product, version]));
    const byKind: Overview['alerts']['byKind'] = Object.fromEntries(alerts.map(({ kind, count }) => [kind, count]));
    return {
      now: new Date(now),
      heartbeat,
      installs: {
        total: total('installs'),
        active: being('active'),
        suspended: being('suspended'),
        revoked: being('revoked'),
        unlicensed,
      },
      versions: [...byVersion.values()].map((same) => ({
        product: same[0]!.product,
        version: same[0]!.version,
        installs: total('installs', same),
      })),
      slots: { runCap, runCapOverridden, serverCap: this.options.serverCap, waiting: total('ready'), holders },
      backups: {
        planned: total('backingUp'),
        doneInLastDay: total('backedUpToday'),
        never: total('neverBackedUp'),
        failing: byKind['backup.failed'] ?? 0,
        overdue: byKind['backup.overdue'] ?? 0,
      },
      alerts: { open: alerts.reduce((sum, { count }) => sum + count, 0), byKind },
    };
  }

  async releases(): Promise<ReleaseInfo[]> {
    const [situation, notes] = await Promise.all([this.situation(), this.counts.releaseNotes()]);
    return situation.catalog
      .toSorted((a, b) => b.id - a.id)
      .map((release) => releaseInfo(release, notes.get(release.id) ?? null, situation));
  }

  async rollout(ref?: ReleaseRef): Promise<Rollout> {
    const situation = await this.situation();
    const { catalog, now } = situation;
    const release = ref === undefined ? catalog.toSorted((a, b) => b.id - a.id)[0] : findRelease(catalog, ref);
    if (!release) throw new NotFoundError('No release has been published.');
    const [counts, meanMs, notes] = await Promise.all([
      this.counts.standings(release, now - this.options.licenseGrace),
      this.ladder.meanDuration(release.id),
      this.counts.releaseNotes(),
    ]);
    return rolloutOf(
      release,
      releaseInfo(release, notes.get(release.id) ?? null, situation),
      counts,
      meanMs,
      situation,
    );
  }

  async backupSlots(): Promise<BackupSlots> {
    const [situation, phases, measured] = await Promise.all([
      this.situation(),
      this.backups.phases(),
      this.backups.measured(),
    ]);
    return {
      plan: describePlan(planOf({ backups: {}, timeZone: null }, situation)),
      buckets: slotsOfDay(phases, situation),
      warning: capacityWarning(measured, situation),
    };
  }

  private situation() {
    return this.snapshots.read(this.database, {});
  }
}
