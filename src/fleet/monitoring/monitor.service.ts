import { Inject, Injectable } from '@nestjs/common';
import { Clock } from '../../common/clock.js';
import { DAY, formatDuration } from '../../common/duration.js';
import { Admission } from '../admission/admission.service.js';
import type { Situation } from '../admission/gate.js';
import { HEAD_ACTOR } from '../audit.store.js';
import { planOf } from '../backups/backup.policy.js';
import { BackupStore } from '../backups/backup.store.js';
import { capacityWarning } from '../backups/capacity.policy.js';
import { longestGap } from '../backups/slots.policy.js';
import { LONGEST_CHECK_IN_GAP } from '../check-in/pace.policy.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import { InstallStore } from '../members/install.store.js';
import { Operations } from '../operations.service.js';
import { releaseName } from '../releases/release.js';
import { isSuperseded } from '../releases/rings.policy.js';
import { Rings } from '../releases/rings.service.js';
import type { AlertChange, AlertKind } from './alert.js';
import { AlertStore } from './alert.store.js';
import { Alerts } from './alerts.service.js';
import { type Troubled, TroubleStore } from './trouble.store.js';
import { WatchdogStore } from './watchdog.store.js';

const OVERDUE_PERIODS = 1.5;
const CLONE_FORGOTTEN_AFTER = 7 * DAY;

/** Messages by subject. */
type Findings = Map<string, string>;

/** Opens an alert for each lasting trouble, and clears those whose trouble has ended. */
@Injectable()
export class Monitor {
  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly admission: Admission,
    private readonly operations: Operations,
    private readonly trouble: TroubleStore,
    private readonly backups: BackupStore,
    private readonly installs: InstallStore,
    private readonly rings: Rings,
    private readonly head: WatchdogStore,
    private readonly store: AlertStore,
    private readonly alerts: Alerts,
    private readonly clock: Clock,
  ) {}

  async review(): Promise<void> {
    const { silentAfter, expiryWarning } = this.options;
    // First, so that an outage of the head itself has been noticed.
    const situation = await this.admission.review();
    const inGrace = ((await this.head.read()).sinceResumed ?? Infinity) < LONGEST_CHECK_IN_GAP;
    if (!inGrace) await this.reconcile('head.outage', new Map());

    const silent = describe(await this.trouble.silent(silentAfter), ({ name, at, never }) =>
      never
        ? `${name} has never checked in, and was enrolled ${this.since(at)} ago`
        : `${name} has not checked in for ${this.since(at)}`,
    );
    await this.reconcile('install.silent', silent, inGrace);
    await this.reconcile('backup.overdue', await this.overdue(situation), inGrace);
    await this.reconcile('rollout.stalled', await this.stalled(situation), inGrace);

    const licenses = await this.trouble.expiringLicenses(expiryWarning);
    await this.reconcile(
      'license.expiring',
      describe(licenses, (each) => this.expiry('licence', each)),
    );
    const unused = describe(
      await this.trouble.unusedKeys(),
      ({ name, at }) => `${name} has not used the key that it was given ${this.since(at)} ago`,
    );
    await this.reconcile('key.unused', unused);
    const warning = capacityWarning(await this.backups.measured(), situation);
    await this.reconcile(
      'backup.capacity',
      new Map(warning ? [['', `Backups cannot fit their window\n${warning}`]] : []),
    );
    await this.reviewProbes();
    await this.forgetClones();
  }

  async reviewProbes(): Promise<void> {
    await this.reconcile(
      'install.down',
      describe(await this.trouble.down(), ({ name, url, error }) => `${name} is down\n${new URL(url).host}: ${error}`),
    );
    const certificates = await this.trouble.expiringCertificates(this.options.expiryWarning);
    await this.reconcile(
      'certificate.expiring',
      describe(certificates, (each) => this.expiry('certificate', each)),
    );
  }

  private async overdue(situation: Situation): Promise<Findings> {
    const late = (await this.trouble.unbacked(this.options.backups.every ?? DAY)).filter(
      (install) => situation.now - install.at > OVERDUE_PERIODS * longestGap(planOf(install, situation)),
    );
    return describe(late, ({ name, at }) => `${name} has had no good backup for ${this.since(at)}`);
  }

  private async stalled({ catalog, now }: Situation): Promise<Findings> {
    const { stalledAfter } = this.options;
    const unproven = await this.rings.unproven(catalog);
    const findings: Findings = new Map();
    for (const release of catalog) {
      if (release.state !== 'active' || isSuperseded(release, catalog)) continue;
      const title = `The rollout of ${releaseName(release)} has stalled`;
      if (unproven.includes(release)) {
        findings.set(
          String(release.id),
          `${title}\nNo install in ring "${release.ring}" has taken it. Fix one, or promote the release.`,
        );
      } else if (now - release.movedAt > stalledAfter && (await this.trouble.isStarved(release, stalledAfter))) {
        findings.set(
          String(release.id),
          `${title}\nInstalls have been ready for ${formatDuration(stalledAfter)} with no order. Read the ladder.`,
        );
      }
    }
    return findings;
  }

  private async forgetClones(): Promise<void> {
    const flagged = await this.store.openSubjects('install.clone');
    if (flagged.length === 0) return;
    await this.operations.change(HEAD_ACTOR, async (change) => {
      const gone = await this.installs.forgetClones(change.sql, flagged, CLONE_FORGOTTEN_AFTER);
      change.alerts = gone.map((subject) => ({ kind: 'install.clone', subject, message: null }));
      change.admits = false;
    });
  }

  /** With `onlyClear`, what is new is not reported yet. */
  private async reconcile(kind: AlertKind, findings: Findings, onlyClear = false): Promise<void> {
    const open = new Set(await this.store.openSubjects(kind));
    const changes: AlertChange[] = [...open.difference(findings)].map((subject) => ({ kind, subject, message: null }));
    for (const [subject, message] of onlyClear ? [] : findings)
      if (!open.has(subject)) changes.push({ kind, subject, message });
    await this.alerts.change(changes);
  }

  private since(instant: number): string {
    return formatDuration(this.clock.now() - instant, 2);
  }

  private expiry(what: string, { name, at }: Troubled): string {
    return `The ${what} of ${name} ${at > this.clock.now() ? `expires in ${this.since(at)}` : `expired ${this.since(at)} ago`}`;
  }
}

function describe<Row extends Troubled>(rows: Row[], message: (row: Row) => string): Findings {
  return new Map(rows.map((row) => [row.id, message(row)]));
}
