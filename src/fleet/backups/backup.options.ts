import { z } from 'zod';
import { timeZoneField } from '../../calendar/zone.js';
import { DAY, MINUTE } from '../../common/duration.js';
import { duration } from '../../common/fields.js';
import { hoursField } from '../time-window.js';

export const backupPlanSchema = z.strictObject({
  /** An even part of a day, or a whole number of days. Default: `1d`. */
  every: duration({ min: MINUTE, max: 366 * DAY })
    .refine((ms) => DAY % ms === 0 || ms % DAY === 0, {
      error: "must divide a day evenly, as '6h' does, or be a whole number of days",
    })
    .optional(),
  /** The local hours over which slots are spread, such as `'01:00-05:00'`. Default: the whole day. */
  window: hoursField.optional(),
  /** The zone of the window. Default: the site's. */
  timeZone: timeZoneField.optional(),
});

/** The parts of a plan that were given. */
export type OwnBackupPlan = z.output<typeof backupPlanSchema>;
