import { isDeepStrictEqual } from 'node:util';
import { Inject, Injectable } from '@nestjs/common';
import { notBeforeHour, type Schedule } from '../calendar/schedule.js';
import { processTimeZone, Zone } from '../calendar/zone.js';
import { check } from '../common/check.js';
import { Clock } from '../common/clock.js';
import { ConflictError } from '../common/errors.js';
import { LAZY_CRON_OPTIONS } from '../common/options.token.js';
import { processRole } from '../common/process-role.js';
import { Broadcast } from '../database/broadcast.service.js';
import { Database } from '../database/database.service.js';
import { epochMs } from '../database/sql.js';
import { type Mode, modeField, type ModePin, pinnedMode } from './mode.js';
import type { SettingsOptions } from './settings.options.js';

/** What operators can change without a deploy. */
export interface StoredSettings {
  mode?: Mode;
  maintenance?: boolean;
  /** The app process's zone, so that a crontab with another `TZ` agrees with it. */
  timeZone?: string;
  excludedPaths?: string[];
  queueOffload?: boolean;
}

/** SQL for every stored setting as one JSON object. */
export const ALL_SETTINGS = `(SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM $schema.settings)`;

const LOAD = `SELECT ${ALL_SETTINGS} AS settings, ${epochMs('$now')} AS now`;

const UPSERT = `
  INSERT INTO $schema.settings (key, value) VALUES ($1, $2)
  ON CONFLICT (key) DO UPDATE SET value = excluded.value`;

/** The stored settings as last read, which the runner does at least once a minute while anything ticks it. */
@Injectable()
export class Settings {
  readonly pin: ModePin | undefined;
  private values: StoredSettings = {};
  private writes = 0;
  private readonly processZone = processTimeZone();
  private readonly listeners: (() => void)[] = [];

  constructor(
    @Inject(LAZY_CRON_OPTIONS) private readonly options: SettingsOptions,
    private readonly database: Database,
    private readonly broadcast: Broadcast,
    private readonly clock: Clock,
  ) {
    this.pin = pinnedMode(options.mode);
  }

  get stored(): Readonly<StoredSettings> {
    return this.values;
  }

  get mode(): Mode {
    return this.pin?.mode ?? this.values.mode ?? 'auto';
  }

  get timeZone(): string {
    return this.options.timeZone ?? (processRole() === 'app' ? undefined : this.values.timeZone) ?? this.processZone;
  }

  /** `instant`, or later if a task's `minHour` holds it back. */
  floorOf({ minHour, timeZone }: Pick<Schedule, 'minHour' | 'timeZone'>, instant: number): number {
    return minHour ? notBeforeHour(instant, minHour, Zone.of(timeZone ?? this.timeZone)) : instant;
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Reads the settings, and sets the clock by the database's. */
  async load(): Promise<void> {
    await this.database.open();
    const apply = this.beginRead();
    const sentAt = Date.now();
    const [row] = await this.database.query<{ settings: StoredSettings; now: number }>(LOAD);
    this.clock.observe(row!.now, sentAt);
    apply(row!.settings);
  }

  /** Call before a statement that selects `ALL_SETTINGS`, and pass its result on. A write made meanwhile wins. */
  beginRead(): (values: StoredSettings) => void {
    const { writes } = this;
    return (values) => {
      if (writes === this.writes) this.replace(values);
    };
  }

  async set<Key extends keyof StoredSettings>(key: Key, value: NonNullable<StoredSettings[Key]>): Promise<void> {
    await this.database.query(UPSERT, [key, JSON.stringify(value)]);
    this.writes++;
    this.replace({ ...this.values, [key]: value });
    this.broadcast.announceChange();
  }

  async setMode(mode: Mode): Promise<void> {
    const checked = check('The mode', modeField, mode);
    if (this.pin) throw new ConflictError(`The mode is pinned to "${this.pin.mode}" by ${this.pin.by}.`);
    await this.set('mode', checked);
  }

  private replace(values: StoredSettings): void {
    if (isDeepStrictEqual(values, this.values)) return;
    this.values = values;
    for (const listener of this.listeners) listener();
  }
}
