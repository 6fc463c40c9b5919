import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import coerce from 'semver/functions/coerce.js';
import { formatDuration, MINUTE } from '../common/duration.js';
import { errorMessage } from '../common/text.js';
import { settlesWithin } from '../common/timers.js';
import { logTail, type Report, type ReportStatus } from '../protocol/messages.js';
import { type ActiveOrder, type CheckedOptions, RESTARTING } from './client.options.js';
import type { HeadApi } from './head-api.js';
import { OrderLease } from './order-lease.js';
import type { StateFile, Work } from './state-file.js';

const HEALTH_CHECK_TIMEOUT = 2 * MINUTE;
const RESTART_TIMEOUT = 10 * MINUTE;

/** What a run needs of its client. */
export interface Install {
  options: CheckedOptions;
  api: HeadApi;
  state: StateFile;
  stopping: AbortSignal;
  version(): Promise<string>;
  /** Says that this process now runs `version`, with no restart. */
  switchedTo(version: string): void;
}

/** One order in this process: from its first `running` report, or from a restart, to its outcome. */
export class OrderRun {
  private readonly lease: OrderLease;
  private readonly order: ActiveOrder;
  private until = 0;

  constructor(
    private readonly install: Install,
    private readonly work: Omit<Work, 'owner'>,
  ) {
    const { order, runner, previousVersion } = work;
    this.lease = new OrderLease(
      () => install.api.report({ orderId: order.id, status: 'running', runner }, install.stopping),
      (timeLeft) => {
        this.until = Date.now() + timeLeft;
        install.state.tryWrite(this.record());
      },
    );
    this.order = {
      ...order,
      previousVersion,
      signal: AbortSignal.any([this.lease.signal, install.stopping]),
      log: (line) => void (work.log = logTail(work.log ? `${work.log}\n${line}` : line)),
    };
  }

  /** Whether the head gives the order to this runner. */
  async claim(): Promise<boolean> {
    try {
      await this.lease.renew();
    } catch (error) {
      this.release();
      throw error;
    }
    return !this.lease.signal.aborted;
  }

  release(): void {
    this.lease.release();
  }

  /** Carries out a claimed order. */
  perform(): Promise<Report | undefined> {
    const { backup, update } = this.install.options;
    return this.conclude(async () => {
      if (this.order.kind === 'backup') {
        await backup!(this.order);
        return 'succeeded';
      }
      if (this.order.backupFirst) {
        if (!backup) throw new Error('The update needs a backup first, and this install has no backup handler.');
        await backup(this.order);
      }
      this.order.signal.throwIfAborted();
      // An update that could not be remembered could not be checked or rolled back after its restart.
      this.install.state.write(this.record());
      await this.awaitRestart(await update!(this.order));
      if (this.order.version) this.install.switchedTo(this.order.version);
      return (await this.isHealthy()) ? 'succeeded' : this.rollBack();
    });
  }

  /** Finds out what became of an order that an earlier process began. */
  resume(): Promise<Report | undefined> {
    return this.conclude(async () => {
      const { kind, version: target } = this.order;
      if (kind === 'backup') throw new Error('The process ended during the backup.');
      const version = await this.install.version();
      const arrived = !target || sameVersion(version, target);
      if (this.work.rollingBack) {
        if (arrived) throw new Error(`The rollback restarted the process, which still runs ${version}.`);
        return 'rolled_back';
      }
      // A broken install is rolled back even if the head is down or has given up on the order.
      await this.lease.renew().catch(() => {});
      this.order.signal = this.install.stopping;
      if (!(await this.isHealthy())) return this.rollBack();
      if (!arrived) throw new Error(`The process restarted during the update, and runs ${version}, not ${target}.`);
      return 'succeeded';
    });
  }

  /** The final report, or `undefined` when a shutdown leaves the verdict to the next process. */
  private async conclude(steps: () => Promise<ReportStatus>): Promise<Report | undefined> {
    const status = await steps().catch((error: unknown) => {
      this.order.log(errorMessage(this.order.signal.reason ?? error));
      return 'failed' as const;
    });
    this.release();
    // What an update throws while the app shuts down is most often its own restart.
    if (status === 'failed' && this.install.stopping.aborted) return undefined;
    const version = await this.install.version().catch(() => undefined);
    return { orderId: this.order.id, status, runner: this.work.runner, version, log: this.work.log || undefined };
  }

  private async isHealthy(): Promise<boolean> {
    this.install.stopping.throwIfAborted();
    const checking = Promise.try(() => this.install.options.healthCheck?.(this.order));
    try {
      if (!(await settlesWithin(checking, HEALTH_CHECK_TIMEOUT, { keepAlive: false }))) {
        throw new Error(`it took over ${formatDuration(HEALTH_CHECK_TIMEOUT)}`);
      }
      if ((await checking) === false) throw new Error('it returned false');
      return true;
    } catch (error) {
      this.order.log(`The health check failed: ${errorMessage(error)}`);
      return false;
    }
  }

  private async rollBack(): Promise<ReportStatus> {
    const { options, state, stopping } = this.install;
    // An app that is shutting down fails its health check for that reason alone.
    if (!options.rollback || stopping.aborted) return 'failed';
    this.work.rollingBack = true;
    state.tryWrite(this.record());
    await this.awaitRestart(await options.rollback({ ...this.order, signal: stopping }));
    this.install.switchedTo(this.work.previousVersion);
    return 'rolled_back';
  }

  private async awaitRestart(result: unknown): Promise<void> {
    if (result !== RESTARTING) return;
    if (!this.install.stopping.aborted) this.install.state.tryWrite(this.record());
    await sleep(RESTART_TIMEOUT, undefined, { signal: this.install.stopping });
    throw new Error(`The process did not restart within ${formatDuration(RESTART_TIMEOUT)}.`);
  }

  private record(): { work: Work } {
    return { work: { ...this.work, owner: { host: hostname(), pid: process.pid, until: this.until } } };
  }
}

export function sameVersion(a: string, b: string): boolean {
  const normal = (version: string) => coerce(version, { includePrerelease: true })?.version ?? version;
  return normal(a) === normal(b);
}
