import { z } from 'zod';
import { check } from '../common/check.js';

export const MODES = ['auto', 'cron', 'disabled'] as const;

/** `auto`: anything ticks. `cron`: only a system cron, the tick endpoint or a worker does. `disabled`: nothing runs. */
export type Mode = (typeof MODES)[number];

export const modeField = z.string().trim().toLowerCase().pipe(z.enum(MODES)) as z.ZodType<Mode, Mode>;

/** A mode that the stored setting cannot change, and what fixed it. */
export interface ModePin {
  mode: Mode;
  by: string;
}

export function pinnedMode(option: Mode | undefined): ModePin | undefined {
  const variable = process.env.LAZY_CRON_MODE?.trim();
  if (variable) return { mode: check('LAZY_CRON_MODE', modeField, variable), by: 'LAZY_CRON_MODE' };
  if (option) return { mode: option, by: 'the mode option' };
  return process.env.NODE_ENV === 'test' ? { mode: 'disabled', by: 'NODE_ENV=test' } : undefined;
}
