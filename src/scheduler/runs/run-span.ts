import { ProxyTracerProvider, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { FAILURES, type RunOutcome, type Trigger } from '../../tasks/task-run.js';
import type { Claim } from '../work.js';

const TRACER = 'nestjs-lazy-cron';

/** Makes a run the active span, so that what its handler does is traced under it. With no SDK, it only calls `perform`. */
export function inRunSpan<Ended extends { outcome: RunOutcome; message?: string }>(
  { name, key, attempt, dueAt, startedAt }: Claim,
  trigger: Trigger,
  perform: () => Promise<Ended>,
): Promise<Ended> {
  const provider = trace.getTracerProvider();
  const tracer =
    provider instanceof ProxyTracerProvider ? provider.getDelegateTracer(TRACER) : provider.getTracer(TRACER);
  if (!tracer) return perform();

  const attributes = {
    'lazy_cron.task.name': name,
    'lazy_cron.task.key': key ?? undefined,
    'lazy_cron.run.attempt': attempt,
    'lazy_cron.run.trigger': trigger,
    'lazy_cron.run.lateness_ms': Math.max(0, Math.round(startedAt - dueAt)),
  };
  // A run outlives the request that ticked it, and is not that request's work.
  return tracer.startActiveSpan(`run ${name}`, { kind: SpanKind.CONSUMER, root: true, attributes }, async (span) => {
    const ended = await perform();
    span.setAttribute('lazy_cron.run.outcome', ended.outcome);
    if (FAILURES.includes(ended.outcome)) {
      span.setStatus({ code: SpanStatusCode.ERROR, message: ended.message?.split('\n', 1)[0] });
    }
    span.end();
    return ended;
  });
}
