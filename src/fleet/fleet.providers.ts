import { GuardedClient } from '../outbound/guarded-client.js';
import { Admission } from './admission/admission.service.js';
import { BackupScheduler } from './admission/backup-scheduler.service.js';
import { LineStore } from './admission/line.store.js';
import { Nudger } from './admission/nudger.service.js';
import { RoundStore } from './admission/round.store.js';
import { SnapshotStore } from './admission/snapshot.store.js';
import { AuditStore } from './audit.store.js';
import { Background } from './background.service.js';
import { BackupStore } from './backups/backup.store.js';
import { CheckIns } from './check-in/check-ins.service.js';
import { ContactStore } from './check-in/contact.store.js';
import { UnlicensedStore } from './check-in/unlicensed.store.js';
import { FleetLock } from './fleet-lock.store.js';
import { FLEET_OPTIONS, type FleetSettings } from './fleet.options.js';
import { Fleet } from './fleet.service.js';
import { Head } from './head.service.js';
import { Enrollments } from './members/enrollments.service.js';
import { InstallStore } from './members/install.store.js';
import { Members } from './members/members.service.js';
import { Roster } from './members/roster.service.js';
import { TokenStore } from './members/token.store.js';
import { Tokens } from './members/tokens.service.js';
import { Transfers } from './members/transfers.service.js';
import { AlertStore } from './monitoring/alert.store.js';
import { Alerts } from './monitoring/alerts.service.js';
import { Digest } from './monitoring/digest.service.js';
import { Monitor } from './monitoring/monitor.service.js';
import { ProbeStore } from './monitoring/probe.store.js';
import { Prober } from './monitoring/prober.service.js';
import { TroubleStore } from './monitoring/trouble.store.js';
import { Watchdog } from './monitoring/watchdog.service.js';
import { WatchdogStore } from './monitoring/watchdog.store.js';
import { Operations } from './operations.service.js';
import { ReleaseStore } from './releases/release.store.js';
import { Releases } from './releases/releases.service.js';
import { Rings } from './releases/rings.service.js';
import { FleetRetentionStore } from './retention.store.js';
import { CensusStore } from './views/census.store.js';
import { Directory } from './views/directory.service.js';
import { DirectoryStore } from './views/directory.store.js';
import { Explainer } from './views/explainer.service.js';
import { LadderStore } from './views/ladder.store.js';
import { Overviews } from './views/overviews.service.js';

const CLIENT = {
  provide: GuardedClient,
  inject: [FLEET_OPTIONS],
  useFactory: ({ allowAddresses }: FleetSettings) => new GuardedClient(allowAddresses),
};

export const FLEET_PROVIDERS = [
  CLIENT,
  Admission,
  AlertStore,
  Alerts,
  AuditStore,
  Background,
  BackupScheduler,
  BackupStore,
  CensusStore,
  CheckIns,
  ContactStore,
  Digest,
  Directory,
  DirectoryStore,
  Enrollments,
  Explainer,
  Fleet,
  FleetLock,
  FleetRetentionStore,
  Head,
  InstallStore,
  LadderStore,
  LineStore,
  Members,
  Monitor,
  Nudger,
  Operations,
  Overviews,
  ProbeStore,
  Prober,
  ReleaseStore,
  Releases,
  Rings,
  Roster,
  RoundStore,
  SnapshotStore,
  TokenStore,
  Tokens,
  Transfers,
  TroubleStore,
  UnlicensedStore,
  Watchdog,
  WatchdogStore,
];
