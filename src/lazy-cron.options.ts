import { z } from 'zod';
import { check } from './common/check.js';
import { databaseShape } from './database/database.options.js';
import { poolShape } from './executors/pool/pool.options.js';
import { gateShape } from './gate/gate.options.js';
import { tickShape } from './gate/tick.controller.js';
import { healthShape } from './health/health.options.js';
import { alertsShape } from './notify/alerts.options.js';
import { schedulerShape } from './scheduler/scheduler.options.js';
import { settingsShape } from './settings/settings.options.js';
import { tasksShape } from './tasks/task.options.js';

const lazyCronOptionsSchema = z.strictObject({
  ...databaseShape,
  ...settingsShape,
  ...tasksShape,
  ...schedulerShape,
  ...poolShape,
  ...gateShape,
  ...tickShape,
  ...healthShape,
  ...alertsShape,
});

export interface LazyCronOptions extends z.input<typeof lazyCronOptionsSchema> {}

/** Injects the options as the app gave them. */
export const GIVEN_OPTIONS = Symbol('GIVEN_OPTIONS');

export function checkOptions(given: LazyCronOptions) {
  return check('LazyCronModule', lazyCronOptionsSchema, given);
}
