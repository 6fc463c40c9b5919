import { Injectable } from '@nestjs/common';
import { formatDuration, MINUTE } from '../common/duration.js';
import { Database } from '../database/database.service.js';
import { epochMs } from '../database/sql.js';
import type { Mode } from '../settings/mode.js';
import { ALL_SETTINGS, Settings, type StoredSettings } from '../settings/settings.service.js';

/** An ordinary install in `cron` mode is stale when nothing has ticked it for this long. */
export const STALE_HEARTBEAT_MINUTES = 10;

/** A stricter promise, which holds in every mode. */
export interface HeartbeatRule {
  minutes: number;
  /** A task that must also have succeeded within that time. */
  task: string;
}

export interface HeartbeatStatus {
  stale: boolean;
  /** Why it is stale, with the fix. It names no task and no error, so anyone may read it. */
  reason: string | undefined;
  mode: Mode;
  lastBeatAt: Date | undefined;
  ageMs: number | undefined;
  /** The process that wrote it. */
  host: string | undefined;
}

interface Row {
  beatAt: Date | null;
  age: number | null;
  host: string | null;
  taskAge: number | null;
  settings: StoredSettings;
}

/** A task that has never succeeded is counted from when it was first declared. */
const READ = `
  SELECT beat_at AS "beatAt", ${epochMs('$now - beat_at')} AS age, host, ${ALL_SETTINGS} AS settings, (
    SELECT ${epochMs('$now - coalesce(succeeded_at, created_at)')} FROM $schema.scheduled_tasks
    WHERE kind = 'declared' AND name = $1 AND unique_key = ''
  ) AS "taskAge"
  FROM $schema.heartbeat`;

const REMEDIES: Record<Mode, string> = {
  auto: 'Keep the resident timer on, or add the line that "lazy-cron crontab" prints.',
  cron: 'The mode is cron: check the crontab against the line that "lazy-cron crontab" prints.',
  disabled: 'The mode is disabled: set it to auto or cron.',
};

/** Judges whether anything is ticking the scheduler. Reading never ticks it. */
@Injectable()
export class Heartbeat {
  private rule?: HeartbeatRule;

  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
  ) {}

  require(rule: HeartbeatRule): void {
    this.rule = rule;
  }

  async read(): Promise<HeartbeatStatus> {
    const applySettings = this.settings.beginRead();
    const [row] = await this.database.query<Row>(READ, [this.rule?.task]);
    const { beatAt, age, host, taskAge, settings } = row!;
    applySettings(settings);
    const { mode } = this.settings;
    const limit = (this.rule?.minutes ?? (mode === 'cron' ? STALE_HEARTBEAT_MINUTES : Infinity)) * MINUTE;

    let reason: string | undefined;
    if (limit < Infinity && (age === null || age > limit)) {
      const since = age === null ? 'has never ticked' : `has not ticked for ${formatDuration(age, 2)}`;
      reason = `The scheduler ${since}. ${REMEDIES[mode]}`;
    } else if (taskAge !== null && taskAge > limit) {
      reason = `The scheduler ticks, but a task that it depends on has not succeeded for ${formatDuration(taskAge, 2)}. See "lazy-cron list".`;
    }
    return {
      stale: reason !== undefined,
      reason,
      mode,
      lastBeatAt: beatAt ?? undefined,
      ageMs: age ?? undefined,
      host: host ?? undefined,
    };
  }
}
