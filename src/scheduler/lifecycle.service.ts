import { Inject, Injectable, Logger, type OnApplicationShutdown } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { SECOND } from '../common/duration.js';
import { LAZY_CRON_OPTIONS } from '../common/options.token.js';
import { processRole } from '../common/process-role.js';
import { settlesWithin } from '../common/timers.js';
import { Broadcast } from '../database/broadcast.service.js';
import { Database } from '../database/database.service.js';
import { FolderBusyError } from '../database/embedded.js';
import { describeTarget, IN_MEMORY } from '../database/target.js';
import { Courier } from '../notify/courier.service.js';
import { Settings } from '../settings/settings.service.js';
import { LazyCronRegistry } from '../tasks/registry.service.js';
import { Declarations } from './declared/declarations.service.js';
import { Runner } from './runner.service.js';
import { SchedulerEvents } from './scheduler-events.service.js';
import type { SchedulerOptions } from './scheduler.options.js';
import { drainOnSignal } from './shutdown-signals.js';
import { ResidentTimer } from './triggers/resident-timer.service.js';

/** How long shutdown waits for a database that does not answer. */
const CLOSE_PATIENCE = 3 * SECOND;

/** Starts the scheduler when the app is ready, and stops it before the app is taken apart. */
@Injectable()
export class Lifecycle implements OnApplicationShutdown {
  private readonly logger = new Logger('LazyCron');
  private readonly stoppers: (() => unknown)[] = [];
  private stopping?: Promise<void>;
  private forgetSignals?: () => void;

  constructor(
    @Inject(LAZY_CRON_OPTIONS) private readonly options: SchedulerOptions,
    private readonly registry: LazyCronRegistry,
    private readonly declarations: Declarations,
    private readonly runner: Runner,
    private readonly timer: ResidentTimer,
    private readonly settings: Settings,
    private readonly database: Database,
    private readonly broadcast: Broadcast,
    private readonly courier: Courier,
    private readonly events: SchedulerEvents,
    private readonly http: HttpAdapterHost,
  ) {}

  /** A script, or a command: it stores work and marks it due, and claims nothing unless it calls `run()`. */
  get isPassive(): boolean {
    return processRole() !== 'app' || (!this.http.httpAdapter && this.options.resident === undefined);
  }

  /** The app's own test suite, where nothing runs and the database is not opened unless a test uses it. */
  get isDormant(): boolean {
    const { target } = this.database;
    return this.settings.pin?.mode === 'disabled' && 'embedded' in target && target.embedded === IN_MEMORY;
  }

  /** `stopper` is called once the runs have ended, while the database is still open. */
  onStop(stopper: () => unknown): void {
    this.stoppers.push(stopper);
  }

  async start(): Promise<void> {
    try {
      this.registry.checkOverrides();
      if (processRole() === 'app') await this.declare();
    } catch (error) {
      // The caller may have no app to close, and an embedded folder would stay locked against its next try.
      await this.database.close(CLOSE_PATIENCE);
      throw error;
    }
    if (processRole() === 'pool') return;
    this.runner.start();
    if (!this.isDormant) {
      this.forgetSignals = drainOnSignal(async (alone) => {
        await this.stop();
        if (alone) await this.onApplicationShutdown();
      });
    }
    this.events.emit('started');

    if (this.isPassive || this.isDormant || this.options.resident === false) return;
    if (this.options.resident) this.timer.start('timer');
    else this.http.listen$.subscribe(() => this.timer.start('timer'));
  }

  /** Makes a command a resident worker. */
  async work(): Promise<void> {
    this.declarations.isReplica = true;
    await this.declarations.flush();
    this.describe();
    this.timer.start('work');
    this.events.emit('working');
  }

  stop(): Promise<void> {
    return (this.stopping ??= this.drain());
  }

  async onApplicationShutdown(): Promise<void> {
    await this.stop();
    await this.broadcast.close();
    await this.database.close(CLOSE_PATIENCE);
    this.forgetSignals?.();
  }

  private async declare(): Promise<void> {
    try {
      if (!this.isDormant) await this.declarations.flush();
    } catch (error) {
      // The app serves requests meanwhile, and the runner takes the folder over when it frees.
      if (!(error instanceof FolderBusyError)) throw error;
    }
    this.describe();
    if (this.isPassive && !this.isDormant) {
      this.logger.log(
        'This process has no HTTP server, so it starts no task by itself. To make it, set resident: true.',
      );
    }
  }

  private describe(): void {
    const { mode, pin, timeZone } = this.settings;
    const count = this.registry.all().filter(({ system }) => !system).length;
    this.logger.log(
      `${count} task(s); mode ${mode}${pin ? ` (pinned by ${pin.by})` : ''}; time zone ${timeZone}; ` +
        `stored in ${describeTarget(this.database.target)}`,
    );
  }

  private async drain(): Promise<void> {
    this.timer.stop();
    this.events.emit('stopping');
    await this.runner.stop();
    await Promise.allSettled(this.stoppers.map((stopper) => Promise.try(stopper)));
    await this.courier.close();
    await settlesWithin(this.declarations.removeOwnRows(), CLOSE_PATIENCE);
  }
}
