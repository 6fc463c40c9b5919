import { spawnSync } from 'node:child_process';
import { context, SpanStatusCode, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { expect, onTestFinished, test } from 'vitest';
import { apiAt, dashboard, READ_ONLY } from '../dashboard/support.js';
import { startHead } from '../fleet/support.js';
import { findProgram, lacks } from '../support/programs.js';

const broken = () => Promise.reject(new Error('No route'));
const scrape = async (url) => (await apiAt(url, READ_ONLY.token)('metrics')).text;

test.skipIf(lacks('promtool'))('the metrics say what happened, and pass promtool', async () => {
  const tasks = [[{ name: 'say "hi" \\', every: '1h' }], [{ name: 'broken', every: '1h' }, broken], [{ name: 'sync' }]];
  const { url, scheduler, cron, enroll, publish } = await startHead({
    imports: [dashboard()],
    tasks,
    fleet: { runCap: 2 },
  });
  scheduler.skip('30s');
  await scheduler.runDue();
  await cron.dispatchMany('sync', [{}, {}, {}]);
  await enroll(3);
  await publish('1.1.0');
  scheduler.skip('20s');

  const text = await scrape(url);
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      String.raw`lazy_cron_runs_total{task="say \"hi\" \\",outcome="succeeded"} 1`,
      'lazy_cron_run_failures_total{task="broken"} 1',
      'lazy_cron_run_failures_total{task="sync"} 0',
      'lazy_cron_run_lateness_seconds_sum{task="broken"} 30',
      'lazy_cron_backlog{task="sync"} 3',
      'lazy_cron_backlog_age_seconds{task="sync"} 20',
      'lazy_cron_heartbeat_age_seconds 20',
      'lazy_cron_fleet_slots_in_use 2',
      'lazy_cron_fleet_installs{product="default",version="1.0.0"} 3',
      'lazy_cron_database_up 1',
    ]),
  );
  expect(spawnSync(findProgram('promtool')!, ['check', 'metrics'], { input: text, encoding: 'utf8' })).toMatchObject({
    status: 0,
    stderr: '',
  });
});

test('labels are bounded, and what is past the bound is still counted', async () => {
  const tasks = Array.from({ length: 210 }, (_, n) => [{ name: `t${n}` }]);
  const { url, fleet } = await startHead({ imports: [dashboard()], tasks });
  await fleet.enrollMany(
    Array.from({ length: 30 }, (_, n) => ({
      name: `s${n}`,
      url: `https://s${n}.example`,
      nudgeUrl: null,
      version: `1.0.${n}`,
    })),
  );
  const text = await scrape(url);
  expect(new Set(text.match(/task="[^"]*"/g)).size).toBe(201);
  expect(text.match(/^lazy_cron_fleet_installs\{/gm)).toHaveLength(21);
  expect(text).toContain('lazy_cron_fleet_installs{product="(other)",version="(other)"} 10');
});

test('each run and each nudge is a span, and a run is the parent of its work', async () => {
  const exporter = new InMemorySpanExporter();
  const work = async () => {
    await Promise.resolve();
    trace.getTracer('app').startSpan('query').end();
  };
  const { cron, enroll, publish } = await startHead({
    tasks: [
      [{ name: 'good' }, work],
      [{ name: 'broken' }, broken],
    ],
  });
  // After boot, as an SDK that starts late would be.
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  onTestFinished(() => [trace, context].forEach((api) => api.disable()));
  await cron.runNow('good');
  await cron.runNow('broken');
  const [member] = await enroll('a');
  await publish('1.1.0');

  const spans = () => Object.fromEntries(exporter.getFinishedSpans().map((span) => [span.name, span]));
  await expect
    .poll(() => Object.keys(spans()))
    .toEqual(expect.arrayContaining(['query', 'run good', 'run broken', 'fleet.nudge']));
  expect(spans().query.parentSpanContext?.spanId).toBe(spans()['run good'].spanContext().spanId);
  expect(spans()['run good'].attributes).toMatchObject({
    'lazy_cron.run.outcome': 'succeeded',
    'lazy_cron.run.trigger': 'manual',
  });
  expect(spans()['run broken'].status).toEqual({ code: SpanStatusCode.ERROR, message: 'Error: No route' });
  expect(spans()['fleet.nudge'].attributes['fleet.install.id']).toBe(member.id);
});
