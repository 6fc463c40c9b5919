import { AsyncLocalStorage } from 'node:async_hooks';
import { Injectable } from '@nestjs/common';
import { OutageLog } from '../scheduler/outage-log.service.js';

/** Work that follows a commit and that no caller waits for. Shutdown does, so a command's nudges still go out. */
@Injectable()
export class Background {
  private readonly atBoot = AsyncLocalStorage.snapshot();
  private readonly pending = new Set<Promise<unknown>>();

  constructor(private readonly outage: OutageLog) {}

  /** Never rejects: what fails here is stored state that the next tick takes up again. */
  run(work: () => Promise<void>): Promise<void> {
    const done: Promise<void> = this.atBoot(work)
      .catch((error: unknown) => this.outage.failed(error))
      .finally(() => this.pending.delete(done));
    this.pending.add(done);
    return done;
  }

  async idle(): Promise<void> {
    while (this.pending.size > 0) await Promise.all(this.pending);
  }
}
