import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { weekly } from '../calendar/frequencies.js';
import { formatDuration } from '../common/duration.js';
import { PathRules } from '../gate/path-rules.service.js';
import { GuardedClient } from '../outbound/guarded-client.js';
import { Housekeeping } from '../scheduler/history/housekeeping.service.js';
import { Lifecycle } from '../scheduler/lifecycle.service.js';
import { SchedulerEvents } from '../scheduler/scheduler-events.service.js';
import { LazyCronRegistry } from '../tasks/registry.service.js';
import { Admission } from './admission/admission.service.js';
import { BackupScheduler, TICK_EVERY } from './admission/backup-scheduler.service.js';
import { Background } from './background.service.js';
import { Digest } from './monitoring/digest.service.js';
import { BACKUP_SCHEDULER } from './monitoring/head.js';
import { Monitor } from './monitoring/monitor.service.js';
import { Prober } from './monitoring/prober.service.js';
import { Watchdog } from './monitoring/watchdog.service.js';
import { FleetRetentionStore } from './retention.store.js';

const source = 'FleetModule';

/** Ties the head into the scheduler: its tasks, its paths, its start and its end. */
@Injectable()
export class Head implements OnApplicationShutdown {
  constructor(
    registry: LazyCronRegistry,
    lifecycle: Lifecycle,
    events: SchedulerEvents,
    paths: PathRules,
    scheduler: BackupScheduler,
    admission: Admission,
    watchdog: Watchdog,
    prober: Prober,
    monitor: Monitor,
    digest: Digest,
    retention: FleetRetentionStore,
    housekeeping: Housekeeping,
    private readonly background: Background,
    private readonly client: GuardedClient,
  ) {
    registry.registerSystem(
      {
        name: BACKUP_SCHEDULER,
        description: 'Expires silent orders, and admits installs that are due a backup or an update.',
        source,
        every: formatDuration(TICK_EVERY),
        timeout: '5m',
        evenInMaintenance: true,
      },
      () => scheduler.tick(),
    );

    registry.registerSystem(
      {
        name: 'fleet:probe',
        description: "Checks each install's URL and certificate.",
        source,
        every: '30m',
        timeout: '30m',
      },
      ({ signal }) => prober.probeAll(signal),
    );
    registry.registerSystem(
      {
        name: 'fleet:alerts',
        description: 'Opens and clears the alerts for lasting trouble.',
        source,
        every: '30m',
        timeout: '10m',
      },
      () => monitor.review(),
    );
    registry.registerSystem(
      {
        name: 'fleet:digest',
        description: "Sends the week's summary.",
        source,
        cron: weekly('mon', '08:00'),
        timeout: '10m',
        retry: true,
      },
      () => digest.send(),
    );
    for (const rule of retention.rules) housekeeping.addRule(rule);

    // The controllers that should tick do so themselves.
    paths.exclude('/fleet/v1/**');
    events.once('started', () => watchdog.start());
    events.on('ended', ({ name, outcome }) => {
      // A head that only a system cron ticks has no other moment at which to say that it has recovered.
      if (name === BACKUP_SCHEDULER && outcome === 'succeeded') void background.run(() => watchdog.noteRecovery());
    });
    lifecycle.onStop(() => {
      watchdog.stop();
      admission.stop();
      return background.idle();
    });
  }

  async onApplicationShutdown(): Promise<void> {
    // Reports are served until the HTTP server closes, which is after the scheduler has stopped.
    await this.background.idle();
    await this.client.close();
  }
}
