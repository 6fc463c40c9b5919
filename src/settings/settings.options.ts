import type { z } from 'zod';
import { timeZoneField } from '../calendar/zone.js';
import { modeField } from './mode.js';

export const settingsShape = {
  /** Pins the mode. Default: the stored setting, else `auto`. `LAZY_CRON_MODE` overrides both. */
  mode: modeField.optional(),
  /** The site's zone, for `cron`, `minHour` and windows. Default: the app process's. */
  timeZone: timeZoneField.optional(),
};

export type SettingsOptions = z.output<z.ZodObject<typeof settingsShape>>;
