import { Inject, Injectable } from '@nestjs/common';
import { SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { Clock } from '../../common/clock.js';
import { errorMessage, oneLine, storableText } from '../../common/text.js';
import { GuardedClient } from '../../outbound/guarded-client.js';
import { NUDGE_BODY, signNudge } from '../../protocol/signing.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import type { Nudge } from './round.store.js';

@Injectable()
export class Nudger {
  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly client: GuardedClient,
    private readonly clock: Clock,
  ) {}

  /** Resolves with why the nudge failed, if it did. */
  send(nudge: Nudge): Promise<string | undefined> {
    const attributes = {
      'fleet.install.id': nudge.installId,
      'fleet.order.id': nudge.orderId,
      'fleet.order.kind': nudge.kind,
      'server.address': new URL(nudge.url).hostname,
    };
    const tracer = trace.getTracer('nestjs-lazy-cron');
    return tracer.startActiveSpan('fleet.nudge', { kind: SpanKind.CLIENT, attributes }, async (span) => {
      const failure = await this.post(nudge).catch((error: unknown) => storableText(oneLine(errorMessage(error)), 500));
      if (failure) span.setStatus({ code: SpanStatusCode.ERROR, message: failure });
      span.end();
      return failure;
    });
  }

  private async post({ url, keyHashes }: Nudge): Promise<string | undefined> {
    const hashes = keyHashes.map((hash) => Buffer.from(hash, 'hex'));
    const headers = signNudge(hashes, this.clock.now());
    const { ok, status } = await this.client.request(url, {
      headers,
      body: NUDGE_BODY,
      timeout: this.options.nudgeTimeout,
    });
    return ok ? undefined : `the nudge was answered ${status}`;
  }
}
