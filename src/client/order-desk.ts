import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { SECOND } from '../common/duration.js';
import { oneLine } from '../common/text.js';
import { settlesWithin } from '../common/timers.js';
import type { Order, Report } from '../protocol/messages.js';
import type { ClientLogger } from './client.options.js';
import { HeadError } from './head-api.js';
import { type Install, OrderRun, sameVersion } from './order-run.js';
import type { Work } from './state-file.js';

/** Refusals of a report that sending it again cannot change. */
const FINAL_REFUSALS = [400, 403, 404, 409, 410, 413, 422];
const STOP_PATIENCE = 3 * SECOND;

/** Takes one order at a time, and keeps each outcome until the head has it. */
export class OrderDesk {
  /** One for the process, so that a first report whose answer was lost can be repeated. */
  private readonly runner = randomUUID();
  private current?: OrderRun;
  private sending?: Promise<void>;
  private lastEnded?: string;
  private isNewProcess = true;

  constructor(
    private readonly install: Install,
    private readonly logger: ClientLogger,
  ) {}

  /**
   * Ends what an earlier process left, and sends an outcome that is owed. Resolves with whether an order in the state
   * file is still in another process's hands.
   */
  async settle(): Promise<boolean> {
    if (this.current) return false;
    const { work } = this.install.state.read();
    const isAnothers = work && (await this.isAnothers(work));
    this.isNewProcess = false;
    if (isAnothers) return true;
    if (work) await this.finish(work.order, new OrderRun(this.install, work), 'resume');
    await this.sendReport();
    return false;
  }

  /** Starts `order`, unless it cannot be taken now. Resolves when it has started; `ended` does when it is over. */
  async take(order: Order): Promise<{ ended: Promise<void> } | undefined> {
    // A check-in can be answered just before the report of its order arrives.
    if (this.current || order.id === this.lastEnded || !this.install.options[order.kind]) return undefined;
    const previousVersion = await this.install.version();
    const run = new OrderRun(this.install, { order, runner: this.runner, previousVersion, log: '' });
    if (!(await run.claim())) return undefined;
    this.logger.log(`Starting the ${describe(order)}.`);
    return { ended: this.finish(order, run, 'perform') };
  }

  /** Rejects if the head could not be told. */
  sendReport(): Promise<void> {
    const { report } = this.install.state.read();
    if (report) this.sending ??= this.send(report).finally(() => (this.sending = undefined));
    return this.sending ?? Promise.resolve();
  }

  /** It does not wait for a handler, which may be the very thing that is closing the app. */
  async stop(): Promise<void> {
    this.current?.release();
    if (this.sending) await settlesWithin(this.sending, STOP_PATIENCE);
  }

  private async finish(order: Order, run: OrderRun, how: 'perform' | 'resume'): Promise<void> {
    this.current = run;
    const report = await run[how]();
    this.current = undefined;
    if (!report) return;
    this.lastEnded = order.id;
    this.install.state.tryWrite({ work: undefined, report });
    if (report.status === 'succeeded') return this.logger.log(`The ${describe(order)} succeeded.`);
    const verb = report.status === 'failed' ? 'failed' : 'was rolled back';
    this.logger.warn(`The ${describe(order)} ${verb}: ${oneLine(report.log ?? '').slice(-500)}`);
  }

  private async send(report: Report): Promise<void> {
    try {
      await this.install.api.report(report);
    } catch (error) {
      if (!(error instanceof HeadError && FINAL_REFUSALS.includes(error.refusal!))) throw error;
      this.logger.warn(`The head did not take the report of order ${report.orderId}: ${error.message}`);
    }
    this.install.state.tryWrite({ report: undefined });
  }

  /** A replica that shares the file may be in the middle of the order. Only a process that starts later can succeed it. */
  private async isAnothers({ owner, order, rollingBack }: Work): Promise<boolean> {
    if (owner.until < Date.now()) return false;
    if (!this.isNewProcess) return true;
    if (owner.host !== hostname() || owner.pid === process.pid) return false;
    // In a restart without downtime, the old process outlives the start of the new one.
    if (order.version && sameVersion(await this.install.version(), order.version) !== Boolean(rollingBack))
      return false;
    try {
      return process.kill(owner.pid, 0);
    } catch {
      return false;
    }
  }
}

function describe({ kind, version }: Order): string {
  return kind === 'update' && version ? `update to ${oneLine(version)}` : kind;
}
