import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable } from '@nestjs/common';
import { storableText } from '../../common/text.js';
import { GuardedClient } from '../../outbound/guarded-client.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import { Monitor } from './monitor.service.js';
import { type Probed, ProbeStore, type ProbeTarget } from './probe.store.js';

/** Any answer but a server error shows that the install is there, such as the 404 of an API that has no front page. */
const FIRST_SERVER_ERROR = 500;

@Injectable()
export class Prober {
  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly client: GuardedClient,
    private readonly store: ProbeStore,
    private readonly monitor: Monitor,
  ) {}

  async probeAll(signal: AbortSignal): Promise<void> {
    const targets = await this.store.targets();
    const suspects: ProbeTarget[] = [];
    await this.each(targets, signal, async (target) => {
      const probed = await this.probe(target, signal);
      if (probed.up || target.down) await this.store.record(probed);
      else suspects.push(target);
    });
    if (suspects.length > 0) await sleep(this.options.probes.confirmAfter, undefined, { signal });
    await this.each(suspects, signal, async (target) => this.store.record(await this.probe(target, signal)));
    await this.monitor.reviewProbes();
  }

  /** Starts one in each turn of the event loop, so that a nudge or a check-in never waits behind a burst of them. */
  private async each(targets: ProbeTarget[], signal: AbortSignal, work: (target: ProbeTarget) => Promise<void>) {
    const queue = targets.values();
    let turn = Promise.resolve();
    const worker = async () => {
      for (const target of queue) {
        await (turn = turn.then(() => nextTurn()));
        signal.throwIfAborted();
        await work(target);
      }
    };
    const results = await Promise.allSettled(Array.from({ length: this.options.probes.concurrency }, worker));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  private async probe({ id, url }: ProbeTarget, signal: AbortSignal): Promise<Probed> {
    const { status, error, latency, certificateExpiresAt } = await this.client.probe(url, {
      timeout: this.options.probes.timeout,
      signal,
    });
    // A shutdown is not the install's fault.
    signal.throwIfAborted();
    const up = status !== undefined && status < FIRST_SERVER_ERROR;
    return {
      installId: id,
      up,
      status: status ?? null,
      latencyMs: latency,
      error: up ? null : storableText(error ?? `it answered ${status}`, 500),
      certExpiresAt: certificateExpiresAt?.getTime() ?? null,
    };
  }
}
