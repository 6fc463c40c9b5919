import { GuardedClient } from '../outbound/guarded-client.js';
import { Admission } from './admission/admission.service.js';
import { BackupScheduler } from './admission/backup-scheduler.service.js';
import { LineStore } from './admission/line.store.js';
import { Nudger } from './admission/nudger.service.js';
import { RoundStore } from './admission/round.store.js';
import { SnapshotStore } from './admission/snapshot.store.js';
import { AuditStore } from './audit.store.js';
import { Background } from './background.service.js';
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
import { AlertStore } from './monitoring/alert.store.js';
import { Alerts } from './monitoring/alerts.service.js';
import { Watchdog } from './monitoring/watchdog.service.js';
import { WatchdogStore } from './monitoring/watchdog.store.js';
import { Operations } from './operations.service.js';
import { ReleaseStore } from './releases/release.store.js';
import { Releases } from './releases/releases.service.js';
import { Rings } from './releases/rings.service.js';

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
  CheckIns,
  ContactStore,
  Enrollments,
  Fleet,
  FleetLock,
  Head,
  InstallStore,
  LineStore,
  Members,
  Nudger,
  Operations,
  ReleaseStore,
  Releases,
  Rings,
  Roster,
  RoundStore,
  SnapshotStore,
  TokenStore,
  Tokens,
  UnlicensedStore,
  Watchdog,
  WatchdogStore,
];
