import { Injectable } from '@nestjs/common';
import { SECOND } from '../common/duration.js';
import { settlesWithin } from '../common/timers.js';
import { Heartbeat, type HeartbeatStatus } from '../scheduler/heartbeat.service.js';
import { OutageLog } from '../scheduler/outage-log.service.js';
import type { TaskTrouble } from './health.options.js';
import { TaskHealth } from './task-health.service.js';

/** A monitor should hear "down" before it gives up waiting. */
const PATIENCE = 5 * SECOND;

export interface HealthReport {
  /** `stale`: nothing ticks the scheduler. `unavailable`: its database does not answer. */
  status: 'ok' | 'degraded' | 'stale' | 'unavailable';
  /** Names no task and no error, so anyone may read it. */
  reason?: string | undefined;
  heartbeat?: HeartbeatStatus;
  tasks: TaskTrouble[];
}

/** The scheduler's health. Reading it never ticks. */
@Injectable()
export class Health {
  private reading?: Promise<HealthReport>;

  constructor(
    private readonly heartbeat: Heartbeat,
    private readonly tasks: TaskHealth,
    private readonly outage: OutageLog,
  ) {}

  /** Concurrent callers share one reading, so the open endpoint cannot be used to flood the database. */
  async report(): Promise<HealthReport> {
    const reading = (this.reading ??= this.read().finally(() => (this.reading = undefined)));
    try {
      if (await settlesWithin(reading, PATIENCE)) return await reading;
    } catch (error) {
      this.outage.failed(error);
    }
    return { status: 'unavailable', reason: "The scheduler's database cannot be reached.", tasks: [] };
  }

  private async read(): Promise<HealthReport> {
    const heartbeat = await this.heartbeat.read();
    const tasks = await this.tasks.review();
    if (heartbeat.stale) return { status: 'stale', reason: heartbeat.reason, heartbeat, tasks };
    if (tasks.length === 0) return { status: 'ok', heartbeat, tasks };
    return { status: 'degraded', reason: `${tasks.length} task(s) are overdue or failing.`, heartbeat, tasks };
  }
}

export function isDown({ status }: HealthReport): boolean {
  return status === 'stale' || status === 'unavailable';
}
