import { SECOND } from '../common/duration.js';
import { LONGEST_TIMER } from '../common/timers.js';
import type { ReportReply } from '../protocol/messages.js';
import { renewalWait } from './timing.policy.js';

/** Until the head has answered once, this is how long a lease is taken to last. */
const ASSUMED_TIME = 30 * SECOND;

/** Keeps an order open by repeating its `running` report. It counts elapsed time only, so a wrong clock is harmless. */
export class OrderLease {
  private readonly lost = new AbortController();
  private endsAt = performance.now() + ASSUMED_TIME;
  private renewal?: NodeJS.Timeout;
  private expiry?: NodeJS.Timeout;
  private released = false;

  constructor(
    private readonly reportRunning: () => Promise<ReportReply>,
    private readonly onRenewed: (timeLeft: number) => void,
  ) {}

  /** Aborted when the order is no longer this runner's. */
  get signal(): AbortSignal {
    return this.lost.signal;
  }

  /** Reports, and goes on doing so until the order is lost or released. Rejects if this first report fails. */
  async renew(): Promise<void> {
    const sentAt = performance.now();
    try {
      const { open, expiresInSeconds } = await this.reportRunning();
      if (this.released) return;
      if (!open) return this.lose('The head has closed the order.');
      // Counted from the sending, so it ends here before it does at the head.
      this.endsAt = sentAt + expiresInSeconds * SECOND;
      clearTimeout(this.expiry);
      const timeLeft = Math.min(this.endsAt - performance.now(), LONGEST_TIMER);
      this.expiry = setTimeout(() => this.lose("The order's time has run out."), Math.max(1, timeLeft));
      this.onRenewed(timeLeft);
    } finally {
      const again = () => void this.renew().catch(() => {});
      if (!this.released) this.renewal = setTimeout(again, renewalWait(this.endsAt - performance.now()));
    }
  }

  release(): void {
    this.released = true;
    clearTimeout(this.renewal);
    clearTimeout(this.expiry);
  }

  private lose(reason: string): void {
    this.release();
    this.lost.abort(new Error(reason));
  }
}
