import { Clock } from '../common/clock.js';

/** A clock that moves only when it is set. */
export class ManualClock extends Clock {
  override readonly followsDatabase = false;

  constructor(public time: number) {
    super();
  }

  override now(): number {
    return this.time;
  }
}
