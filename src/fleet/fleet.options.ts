import { z } from 'zod';
import { check } from '../common/check.js';
import { DAY, MINUTE } from '../common/duration.js';
import { InvalidInputError } from '../common/errors.js';
import { duration, httpUrl, label } from '../common/fields.js';
import { alertsField } from '../notify/alerts.options.js';
import { allowAddressesField } from '../outbound/address.policy.js';
import { backupPlanSchema } from './backups/backup.options.js';

/** Injects the checked options of `FleetModule`. */
export const FLEET_OPTIONS = Symbol('FLEET_OPTIONS');

export const runCapField = z.int().min(1).max(1000);

const ringsField = z
  .array(z.strictObject({ name: label(100), bake: duration({ min: 0 }).prefault('0s') }))
  .min(1)
  .max(20)
  .refine((rings) => new Set(rings.map(({ name }) => name.toLowerCase())).size === rings.length, {
    error: 'must have different names',
  });

const fleetOptionsSchema = z.strictObject({
  /** Orders that may be open at once, across all heads. An operator's `setRunCap()` overrides it. */
  runCap: runCapField.default(2),
  /** The same among installs that name one `server`. */
  serverCap: runCapField.default(1),
  /** When installs back up, unless they have a plan of their own. */
  backups: backupPlanSchema.prefault({}),
  /** An update comes with `backupFirst` when the last good backup is older than this. */
  backupFirstAfter: duration().prefault('24h'),
  /** The order in which a release reaches installs, for all products or by product. Default: one ring. */
  rings: z.union([ringsField, z.record(z.string(), ringsField)]).optional(),
  /** A rollout halts when this many different installs have failed it. `false` never halts. */
  haltAfter: z.union([z.int().min(1).max(1000), z.literal(false)]).default(2),
  /** The longest that an order may take, however faithfully its member reports. */
  orderTimeout: duration({ min: MINUTE }).prefault('2h'),
  /** How long an expired licence still gets updates. */
  licenseGrace: duration({ min: 0 }).prefault('14d'),
  /** An install that has not checked in for this long is reported. Members check in at least every 9 hours. */
  silentAfter: duration({ min: MINUTE }).prefault('24h'),
  /** A rollout that could move, and has not for this long, is reported. */
  stalledAfter: duration({ min: MINUTE }).prefault('3h'),
  /** Certificates and licences are reported this long before they expire. */
  expiryWarning: duration({ min: 0 }).prefault('14d'),
  /** Loopback and private ranges that nudges and probes may reach, such as `['10.0.0.0/8']`. */
  allowAddresses: allowAddressesField,
  /** An install that has not answered a nudge in this time is backed off. Meanwhile it holds its slot. */
  nudgeTimeout: duration({ max: MINUTE }).prefault('10s'),
  probes: z
    .strictObject({
      timeout: duration({ max: MINUTE }).prefault('10s'),
      /** Probes in flight, each with a socket of its own. */
      concurrency: z.int().min(1).max(5000).default(200),
      /** A failure is confirmed by a second probe after this long. */
      confirmAfter: duration({ min: 0, max: 5 * MINUTE }).prefault('30s'),
    })
    .prefault({}),
  /** How long records are kept. Closed alerts follow `audit`. */
  retention: z
    .strictObject({
      audit: duration({ min: DAY }).prefault('365d'),
      orders: duration({ min: DAY }).prefault('90d'),
      probes: duration({ min: MINUTE }).prefault('7d'),
    })
    .prefault({}),
  /** Where alerts go. Default: the channels of `LazyCronModule`, if it has any, else the log. */
  alerts: alertsField,
  /** Fetched every minute while the head is healthy, so that an outside monitor notices when it is not. */
  deadManUrl: httpUrl.optional(),
});

export interface FleetOptions extends z.input<typeof fleetOptionsSchema> {}

export type FleetSettings = z.output<typeof fleetOptionsSchema>;
export type Ring = z.output<typeof ringsField>[number];

export function checkFleetOptions(given: FleetOptions): FleetSettings {
  if (Object.hasOwn(Object(given) as object, 'head')) {
    throw new InvalidInputError('FleetModule: head decides which routes exist, so it goes beside useFactory.');
  }
  return check('FleetModule', fleetOptionsSchema, given);
}
