/** The database's time, as this process best knows it. Everything that is due is due by this clock. */
export class Clock {
  private offset = 0;

  /** Whether statements use the database's own time. A clock that is set by hand passes its time in instead. */
  readonly followsDatabase: boolean = true;

  /** Epoch milliseconds. */
  now(): number {
    return Date.now() + this.offset;
  }

  /**
   * Learns from a statement that left at local time `sentAt` and has just answered with `databaseNow`.
   * The true offset lies between the two ends of that round trip, so a slow answer never worsens the estimate.
   */
  observe(databaseNow: number, sentAt: number): void {
    const atLeast = Math.floor(databaseNow) - Date.now();
    const atMost = Math.floor(databaseNow) - sentAt;
    if (this.offset < atLeast || this.offset > atMost) this.offset = atLeast;
  }
}
