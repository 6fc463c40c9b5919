import { hash } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { Clock } from '../../common/clock.js';
import { MINUTE, SECOND } from '../../common/duration.js';
import { TaskStore } from '../../scheduler/declared/task.store.js';
import { Settings } from '../../settings/settings.service.js';
import { FleetLock } from '../fleet-lock.store.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import { Alerts } from '../monitoring/alerts.service.js';
import { BACKUP_SCHEDULER } from '../monitoring/head.js';
import { Watchdog } from '../monitoring/watchdog.service.js';
import { Rings } from '../releases/rings.service.js';
import { Admission } from './admission.service.js';
import { LineStore } from './line.store.js';

export const TICK_EVERY = MINUTE;
/** In a large fleet something comes due all the time. */
const SHORTEST_PAUSE = SECOND;

/** The task for what only the passing of time brings about: slots, windows, expiries and the end of a bake. */
@Injectable()
export class BackupScheduler {
  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly admission: Admission,
    private readonly rings: Rings,
    private readonly line: LineStore,
    private readonly lock: FleetLock,
    private readonly tasks: TaskStore,
    private readonly alerts: Alerts,
    private readonly watchdog: Watchdog,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  async tick(): Promise<void> {
    await this.adoptOptions();
    const { hasRoom, catalog } = await this.admission.review();
    await this.admission.resendNudges(this.options.nudgeTimeout + 5 * SECOND);
    // In case a head died between a commit and sending its alerts.
    await this.alerts.send();

    const now = this.clock.now();
    const dueAt = Math.min(await this.line.nextDueAt(hasRoom), this.rings.nextBakeEnd(catalog, now));
    if (dueAt < now + TICK_EVERY)
      await this.tasks.requestNextRun(BACKUP_SCHEDULER, Math.max(dueAt, now + SHORTEST_PAUSE));
    this.watchdog.ping();
  }

  /** A deploy may have changed the options that places in line were worked out from. */
  private async adoptOptions(): Promise<void> {
    const { backups, rings, licenseGrace } = this.options;
    const policy = hash('sha256', JSON.stringify([backups, rings, licenseGrace, this.settings.timeZone]));
    const stored = await this.line.policy();
    if (stored !== policy) await this.lock.hold((sql) => this.line.adoptPolicy(sql, policy, stored !== null));
  }
}
