import { z } from 'zod';
import { timeZoneField } from '../../calendar/zone.js';
import { DAY } from '../../common/duration.js';
import { label, refuse } from '../../common/fields.js';
import { nameField, versionField } from '../../protocol/messages.js';
import { backupPlanSchema, type OwnBackupPlan } from '../backups/backup.options.js';
import { comparableVersionField, productField } from '../releases/releases.service.js';
import { windowField } from '../time-window.js';
import { addressField } from './address.js';

/** Installs in one call: an import, `enrollMany()` or a bulk action. */
export const MOST_AT_ONCE = 100_000;

const word = label(100).trim().min(1);

const EXPIRY_HINT = "must be a Date, a day such as '2027-12-31', or a time such as '2027-12-31T23:00Z'";

/** A day means its end, in UTC. */
const expiryField = z.union([z.date(), z.string().trim()], { error: EXPIRY_HINT }).transform((given, context) => {
  try {
    const isDay = typeof given === 'string' && /^\d{4}-\d\d-\d\d$/.test(given);
    const text = typeof given === 'string' ? given : given.toISOString();
    const ms = Temporal.Instant.from(isDay ? `${text}T00:00Z` : text).epochMilliseconds + (isDay ? DAY - 1 : 0);
    return ms >= 0 && ms < Date.UTC(10_000) ? ms : refuse(context, EXPIRY_HINT);
  } catch {
    return refuse(context, EXPIRY_HINT);
  }
});

/** What a token can set for the installs that enrol with it. `null` removes a value. */
export const sharedShape = {
  product: productField.optional(),
  /** Default: the last ring. */
  ring: word.nullish(),
  /** Installs that name the same one share `serverCap`, and get backup slots apart. */
  server: word.toLowerCase().nullish(),
  /** For its own windows. Default: the site's. */
  timeZone: timeZoneField.nullish(),
  /** When updates may start, such as `'01:00-05:00'` or `'sat,sun 22:00-06:00'`. Default: at any time. */
  maintenanceWindow: windowField.nullish(),
  /** `true`, the default, follows the fleet's plan. */
  backups: z.union([z.boolean().transform((on): OwnBackupPlan | false => on && {}), backupPlanSchema]).optional(),
  /** Default `true`. */
  autoUpdate: z.boolean().optional(),
  /** Whether the head watches its URL. Default: if it can be nudged. */
  probe: z.boolean().optional(),
  /** It is offered no version above this. */
  pinnedVersion: comparableVersionField.nullish(),
  /** Default: never. */
  licenseExpiresAt: expiryField.nullish(),
  tags: z
    .array(word.regex(/^[^,;|]*$/, { error: 'must have no comma, semicolon or bar' }))
    .max(50)
    .transform((tags) => [...new Set(tags)])
    .optional(),
};

const ownShape = {
  name: nameField,
  url: addressField,
  /** Default: `url` + `/fleet/v1/nudge`. `null` for an install that the head cannot reach. */
  nudgeUrl: addressField.nullish(),
};

export const enrollmentSchema = z.strictObject({
  ...ownShape,
  ...sharedShape,
  /** What it runs now, if that is known before it first checks in. */
  version: versionField.optional(),
});

export const editSchema = z.strictObject({ ...ownShape, ...sharedShape }).partial();

export const idsField = z.union([z.string().transform((id) => [id]), z.array(z.string()).max(MOST_AT_ONCE)]);

export type EnrollOptions = z.input<typeof enrollmentSchema>;
export type InstallChanges = z.input<typeof editSchema>;
export type Enrollment = z.output<typeof enrollmentSchema>;
export type Edit = z.output<typeof editSchema>;

/** One install's id, or several for a bulk action. */
export type InstallIds = string | string[];

export function isId(text: unknown): text is string {
  return typeof text === 'string' && /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text);
}
