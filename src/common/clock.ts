import { SECOND } from './duration.js';

/** When this process started, by the local clock as it is set now. */
const bootTime = () => Date.now() - performance.now();

/** The database's time, as this process best knows it. Everything that is due is due by this clock. */
export class Clock {
  private offset = 0;
  private bootedAt = bootTime();

  /** Whether statements use the database's own time. A clock that is set by hand passes its time in instead. */
  readonly followsDatabase: boolean = true;

  /** Epoch milliseconds. */
  now(): number {
    return Date.now() + this.offset;
  }

  /** Whether the local clock has been set, or the machine has slept, since `observe`. `now()` may then be far off. */
  get hasJumped(): boolean {
    return Math.abs(bootTime() - this.bootedAt) > SECOND;
  }

  /**
   * The time, given the database's answer `instant` to a statement sent at `sentAt` by `performance.now()`. The time
   * that has elapsed since bounds it, so the local clock being set meanwhile cannot move it far.
   */
  nowAfter(instant: number, sentAt: number): number {
    const latest = this.followsDatabase ? instant + performance.now() - sentAt : Infinity;
    return Math.max(instant, Math.min(this.now(), Math.ceil(latest)));
  }

  /**
   * Learns from a statement that left at local time `sentAt` and has just answered with `databaseNow`.
   * The true offset lies between the two ends of that round trip, so a slow answer never worsens the estimate.
   */
  observe(databaseNow: number, sentAt: number): void {
    const atLeast = Math.floor(databaseNow) - Date.now();
    const atMost = Math.floor(databaseNow) - sentAt;
    if (this.hasJumped || this.offset < atLeast || this.offset > atMost) this.offset = atLeast;
    this.bootedAt = bootTime();
  }
}
