import { nudgeBucket } from './timing.policy.js';

/** Decides when the head is next contacted: one contact at a time, and a bounded rate however many nudges come. */
export class ContactTimer {
  private timer?: NodeJS.Timeout;
  private plannedAt = Infinity;
  private bucketFullAt = 0;
  private inProgress = false;
  private stopped = false;

  /** `contact` never rejects, and plans the next one with `within`. */
  constructor(private readonly contact: () => Promise<void>) {}

  /** Makes a contact within `ms`, or right after the one in progress if that ends later. */
  within(ms: number): void {
    this.plannedAt = Math.min(this.plannedAt, performance.now() + ms);
    clearTimeout(this.timer);
    if (this.inProgress || this.stopped || this.plannedAt === Infinity) return;
    this.timer = setTimeout(() => void this.fire(), Math.max(0, this.plannedAt - performance.now()));
  }

  /** Makes a contact as soon as the rate limit allows. Calls before it begins share it. */
  soon(): void {
    const now = performance.now();
    const wait = nudgeBucket.wait(this.bucketFullAt, now);
    if (now + wait >= this.plannedAt) return;
    this.bucketFullAt = nudgeBucket.spend(this.bucketFullAt, now);
    this.within(wait);
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private async fire(): Promise<void> {
    this.inProgress = true;
    this.plannedAt = Infinity;
    await this.contact();
    this.inProgress = false;
    this.within(Infinity);
  }
}
