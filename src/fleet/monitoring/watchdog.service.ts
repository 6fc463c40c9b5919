import { Inject, Injectable, Logger } from '@nestjs/common';
import { Clock } from '../../common/clock.js';
import { MINUTE, SECOND } from '../../common/duration.js';
import { errorMessage } from '../../common/text.js';
import { requestOk } from '../../outbound/request.js';
import { Heartbeat } from '../../scheduler/heartbeat.service.js';
import { Lifecycle } from '../../scheduler/lifecycle.service.js';
import { Background } from '../background.service.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import { Alerts } from './alerts.service.js';
import { BACKUP_SCHEDULER, DOWNTIME, STALE_HEARTBEAT_MINUTES_FLEET_HEAD, WATCHDOG_EVERY } from './head.js';
import { WatchdogStore } from './watchdog.store.js';

const GLANCE_EVERY = SECOND;

/** Notices that nothing ticks the head. It cannot be a task, since the scheduler is what has died. */
@Injectable()
export class Watchdog {
  private readonly logger = new Logger('Fleet');
  private timer?: NodeJS.Timeout;
  private glancedAt = -Infinity;
  private pingedAt = -Infinity;
  private pingFailed = false;

  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly heartbeat: Heartbeat,
    private readonly store: WatchdogStore,
    private readonly alerts: Alerts,
    private readonly background: Background,
    private readonly lifecycle: Lifecycle,
    private readonly clock: Clock,
  ) {
    heartbeat.require({ minutes: STALE_HEARTBEAT_MINUTES_FLEET_HEAD, task: BACKUP_SCHEDULER });
  }

  start(): void {
    if (this.lifecycle.isPassive || this.lifecycle.isDormant) return;
    this.timer = setInterval(() => void this.background.run(() => this.watch()), WATCHDOG_EVERY).unref();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  /** One pass of the timer. */
  private async watch(): Promise<void> {
    await this.store.markAlive();
    await this.judge();
  }

  /** For check-ins: at most one in each second pays for a look, and none fails by it. */
  glance(): Promise<void> | undefined {
    const now = this.clock.now();
    if (Math.abs(now - this.glancedAt) < GLANCE_EVERY || this.lifecycle.isDormant) return undefined;
    this.glancedAt = now;
    return this.background.run(() => this.judge());
  }

  /** Tells the dead-man monitor that the head's task has just succeeded. */
  ping(): void {
    const { deadManUrl } = this.options;
    const now = this.clock.now();
    if (!deadManUrl || Math.abs(now - this.pingedAt) < WATCHDOG_EVERY / 2) return;
    this.pingedAt = now;
    void this.background.run(async () => {
      const failure = await requestOk(deadManUrl).catch(errorMessage);
      if (failure && !this.pingFailed) this.logger.warn(`The dead-man ping failed: ${failure}`);
      this.pingFailed = Boolean(failure);
    });
  }

  /** Clears the alert if it no longer holds, and never opens it. */
  async noteRecovery(): Promise<void> {
    if ((await this.store.read()).staleAlertOpen) await this.judge();
  }

  private async judge(): Promise<void> {
    const [{ stale, reason, lastBeatAt }, state] = await Promise.all([this.heartbeat.read(), this.store.read()]);
    if (stale === state.staleAlertOpen) return;
    const isNew = !lastBeatAt && (state.age ?? 0) <= STALE_HEARTBEAT_MINUTES_FLEET_HEAD * MINUTE;
    // The outage has had its notice, and the first tick after it is under way.
    const justResumed = (state.sinceResumed ?? Infinity) < DOWNTIME;
    if (stale && (isNew || justResumed)) return;
    const message = stale ? `The fleet head is not ticking\n${reason}` : null;
    await this.alerts.change([{ kind: 'head.stale', subject: '', message }]);
  }
}
