import { Inject, Injectable, Optional } from '@nestjs/common';
import { Gauge, Registry } from '@prometheus-io/client';
import { SECOND } from '../../common/duration.js';
import { Fleet } from '../../fleet/fleet.service.js';
import { ALERT_KINDS } from '../../fleet/monitoring/alert.js';
import type { Overview } from '../../fleet/views/overviews.service.js';
import { TaskHealth } from '../../health/task-health.service.js';
import { Heartbeat } from '../../scheduler/heartbeat.service.js';
import { OutageLog } from '../../scheduler/outage-log.service.js';
import { ActivityStore } from '../activity.store.js';
import { OTHER, RunMetrics } from './run-metrics.service.js';

/** Members report their own versions, so there could be any number. */
const MOST_VERSION_LABELS = 20;

type Sample = [labels: Record<string, string>, value: number];
/** Samples with the same labels are added up. */
type AddGauge = (name: string, help: string, samples: number | Sample[]) => void;

/** Prometheus text: this process's runs, and gauges that are read from the database at each scrape. */
@Injectable()
export class Metrics {
  constructor(
    private readonly runs: RunMetrics,
    private readonly heartbeat: Heartbeat,
    private readonly health: TaskHealth,
    private readonly activity: ActivityStore,
    private readonly outage: OutageLog,
    @Optional() @Inject(Fleet) private readonly fleet?: Fleet,
  ) {}

  async text(): Promise<string> {
    const registry = new Registry();
    const gauge: AddGauge = (name, help, given) => {
      const samples: Sample[] = typeof given === 'number' ? [[{}, given]] : given;
      if (samples.length === 0) return;
      const labelNames = Object.keys(samples[0]![0]);
      const metric = new Gauge({ name: `lazy_cron_${name}`, help, labelNames, registers: [registry] });
      for (const [labels, value] of samples) metric.inc(labels, value);
    };
    let up = 1;
    try {
      await this.schedulerGauges(gauge);
      if (this.fleet) fleetGauges(gauge, await this.fleet.overview());
    } catch (error) {
      this.outage.failed(error);
      up = 0;
    }
    gauge('database_up', 'Whether the database answered this scrape.', up);
    return `${await this.runs.text()}\n${await registry.metrics()}`;
  }

  private async schedulerGauges(gauge: AddGauge): Promise<void> {
    const { ageMs, stale } = await this.heartbeat.read();
    const [backlog, tasks] = await Promise.all([this.activity.backlog(), this.health.assess()]);
    const task = (name: string) => ({ task: this.runs.labelOf(name) });
    // Times cannot be added up, so tasks past the limit have none.
    const times = (field: 'oldestMs' | 'succeededAt') =>
      backlog.flatMap(({ name, [field]: ms }): Sample[] =>
        ms !== null && task(name).task === name ? [[task(name), ms / SECOND]] : [],
      );

    gauge(
      'heartbeat_age_seconds',
      'Time since anything ticked the scheduler.',
      ageMs === undefined ? [] : ageMs / SECOND,
    );
    gauge('heartbeat_stale', 'Whether the heartbeat is stale.', Number(stale));
    gauge(
      'backlog',
      'Runs that are due and have not started.',
      backlog.map(({ name, due }) => [task(name), due]),
    );
    gauge('backlog_age_seconds', 'How long the oldest due run has waited.', times('oldestMs'));
    gauge('task_last_success_timestamp_seconds', 'When a declared task last succeeded.', times('succeededAt'));
    for (const problem of ['failing', 'overdue']) {
      const samples = tasks.map(({ name, trouble }): Sample => [task(name), Number(trouble?.problem === problem)]);
      gauge(`task_${problem}`, `Whether a task is ${problem}, in whichever process it runs.`, samples);
    }
  }
}

function fleetGauges(gauge: AddGauge, { slots, versions, alerts }: Overview): void {
  const byVersion = versions
    .toSorted((a, b) => b.installs - a.installs)
    .map(({ product, version, installs }, rank): Sample => [
      rank < MOST_VERSION_LABELS ? { product, version: version ?? 'unknown' } : { product: OTHER, version: OTHER },
      installs,
    ]);
  gauge('fleet_slots', 'The run cap.', slots.runCap);
  gauge('fleet_slots_in_use', 'Orders that hold a slot.', slots.holders.length);
  gauge('fleet_installs_waiting', 'Installs in line for a slot.', slots.waiting);
  gauge('fleet_installs', 'Installs by version.', byVersion);
  gauge(
    'fleet_alerts_open',
    'Open alerts.',
    ALERT_KINDS.map((kind) => [{ kind }, alerts.byKind[kind] ?? 0]),
  );
}
