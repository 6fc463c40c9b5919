import { Inject } from '@nestjs/common';
import type { Page } from '../common/page.js';
import { type AuditEntry, type AuditQuery, AuditStore } from './audit.store.js';
import { type UnlicensedInstall, UnlicensedStore } from './check-in/unlicensed.store.js';
import { FLEET_OPTIONS, type FleetSettings } from './fleet.options.js';
import { type TokenInfo, TokenStore } from './members/token.store.js';
import { type ImportPreview, Transfers } from './members/transfers.service.js';
import type { Alert } from './monitoring/alert.js';
import { type AlertsQuery, AlertStore } from './monitoring/alert.store.js';
import type { Probe } from './monitoring/probe.store.js';
import { DEFAULT_PRODUCT } from './releases/release.js';
import type { ReleaseRef } from './releases/releases.service.js';
import { ringsOf } from './releases/rings.policy.js';
import { Directory, type Limit, type TimelineEntry } from './views/directory.service.js';
import type { InstallFilter, InstallsQuery } from './views/directory.store.js';
import { Explainer, type Explanation } from './views/explainer.service.js';
import type { InstallInfo } from './views/install.view.js';
import { type LadderQuery, LadderStore, type Rung } from './views/ladder.store.js';
import { type BackupSlots, type Overview, Overviews } from './views/overviews.service.js';
import type { ReleaseInfo, Rollout } from './views/rollout.policy.js';

/** The half of `Fleet` that changes nothing, and never ticks. */
export abstract class FleetReader {
  @Inject(FLEET_OPTIONS) protected readonly options!: FleetSettings;
  @Inject(Transfers) protected readonly transfers!: Transfers;
  @Inject(Overviews) private readonly overviews!: Overviews;
  @Inject(Directory) private readonly directory!: Directory;
  @Inject(Explainer) private readonly explainer!: Explainer;
  @Inject(LadderStore) private readonly ladderStore!: LadderStore;
  @Inject(AlertStore) private readonly alertStore!: AlertStore;
  @Inject(AuditStore) private readonly auditStore!: AuditStore;
  @Inject(TokenStore) private readonly tokenStore!: TokenStore;
  @Inject(UnlicensedStore) private readonly unlicensedStore!: UnlicensedStore;

  /** Versions across the fleet, the slots and who holds them, backups, open alerts and the heartbeat. */
  overview(): Promise<Overview> {
    return this.overviews.overview();
  }

  /** A page of installs, and how many match in all. */
  installs(query?: InstallsQuery): Promise<Page<InstallInfo> & { total: number }> {
    return this.directory.list(query);
  }

  /** Every install that matches, for a bulk action. */
  installIds(filter?: InstallFilter): Promise<string[]> {
    return this.directory.ids(filter);
  }

  install(id: string): Promise<InstallInfo> {
    return this.directory.get(id);
  }

  /** Every gate that an install passes or fails on its way to an update and to a backup. */
  explain(id: string): Promise<Explanation> {
    return this.explainer.explain(id);
  }

  /** An install's orders, alerts and audit entries, newest first. */
  timeline(id: string, options?: Limit): Promise<TimelineEntry[]> {
    return this.directory.timeline(id, options);
  }

  /** Newest first. */
  probes(id: string, options?: Limit): Promise<Probe[]> {
    return this.directory.probes(id, options);
  }

  /** The latest nudges and their outcomes, newest first. */
  ladder(query?: LadderQuery): Promise<Page<Rung>> {
    return this.ladderStore.list(query);
  }

  /** The last published first. */
  releases(): Promise<ReleaseInfo[]> {
    return this.overviews.releases();
  }

  /** A release's progress by ring. Default: the last one published. */
  rollout(release?: ReleaseRef): Promise<Rollout> {
    return this.overviews.rollout(release);
  }

  /** The names of a product's rings, in order. */
  rings(product = DEFAULT_PRODUCT): string[] {
    return ringsOf(this.options, product).map(({ name }) => name);
  }

  /** How the next day's backups are spread, and whether they fit. */
  backupSlots(): Promise<BackupSlots> {
    return this.overviews.backupSlots();
  }

  /** Newest first. */
  alerts(query?: AlertsQuery): Promise<Page<Alert>> {
    return this.alertStore.list(query);
  }

  /** What operators and the head did, newest first. */
  audit(query?: AuditQuery): Promise<Page<AuditEntry>> {
    return this.auditStore.list(query);
  }

  /** The enrolment tokens that can still be used. */
  tokens(): Promise<TokenInfo[]> {
    return this.tokenStore.listUsable();
  }

  /** Installs that have checked in with no key. */
  unlicensed(): Promise<UnlicensedInstall[]> {
    return this.unlicensedStore.list();
  }

  /** What `importCsv()` would enrol, and each row that stands in the way. */
  previewCsv(file: string | Uint8Array): Promise<ImportPreview> {
    return this.transfers.preview(file);
  }

  exportCsv(filter?: InstallFilter): Promise<string> {
    return this.transfers.export(filter);
  }
}
