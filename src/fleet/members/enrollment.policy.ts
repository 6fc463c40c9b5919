import { randomUUID } from 'node:crypto';
import { InvalidInputError } from '../../common/errors.js';
import { literalRefusal } from '../../outbound/address.policy.js';
import { NUDGE_PATH, urlBelow } from '../../protocol/routes.js';
import type { FleetSettings } from '../fleet.options.js';
import { DEFAULT_PRODUCT } from '../releases/release.js';
import { ringsOf } from '../releases/rings.policy.js';
import { versionKey } from '../releases/version.js';
import { addressKey } from './address.js';
import type { Edit, Enrollment } from './install.fields.js';
import { CLEAN_SLATE, type Install } from './install.js';

function defaultNudgeUrl(url: string): string {
  return urlBelow(url, NUDGE_PATH);
}

/** It has no backup slot and no place in line yet. */
export function newInstall(
  { version, ...given }: Enrollment,
  settings: FleetSettings,
  now: number,
  subject: string,
): Install {
  const blank: Install = {
    id: randomUUID(),
    seq: 0,
    name: given.name,
    url: given.url,
    urlKey: '',
    nudgeUrl: defaultNudgeUrl(given.url),
    product: DEFAULT_PRODUCT,
    ring: null,
    server: null,
    timeZone: null,
    maintenanceWindow: null,
    backups: {},
    backupPhase: 0,
    backupsSince: now,
    autoUpdate: true,
    probe: given.nudgeUrl !== null,
    pinnedVersion: null,
    licenseExpiresAt: null,
    tags: [],
    status: 'active',
    enrolledAt: now,
    version: version ?? null,
    versionKey: version ? versionKey(version) : null,
    accepts: null,
    cloneUrl: null,
    cloneSeenAt: null,
    lastOrderId: null,
    declined: {},
    ...CLEAN_SLATE,
    expectedAt: null,
    backupAfter: now,
    backupAskedAt: null,
    backupFailures: 0,
    lastBackupAt: null,
    lastBackupMs: null,
    readyAt: null,
    waitingSince: null,
    urgent: false,
    behindServer: false,
    holdsRing: false,
  };
  return edited(blank, given, settings, now, subject);
}

/** `install` with `edit` applied. Throws if the result names an unknown ring or an address that is refused. */
export function edited(install: Install, edit: Edit, settings: FleetSettings, now: number, subject: string): Install {
  const result = { ...install, ...Object.fromEntries(Object.entries(edit).filter(([, value]) => value !== undefined)) };
  result.urlKey = addressKey(result.url);
  if (edit.nudgeUrl === undefined && install.nudgeUrl === defaultNudgeUrl(install.url)) {
    result.nudgeUrl = defaultNudgeUrl(result.url);
  }
  if (result.nudgeUrl !== install.nudgeUrl) Object.assign(result, { misses: 0, unreachableUntil: null });
  if (result.urlKey !== install.urlKey) Object.assign(result, { cloneUrl: null, cloneSeenAt: null });
  if (result.product !== install.product) Object.assign(result, { declined: {}, ...CLEAN_SLATE });
  // Slots that passed while its backups were off were not missed.
  if (result.backups && !install.backups) Object.assign(result, { backupAfter: now, backupsSince: now });
  if (!result.backups && install.backups) Object.assign(result, { backupAskedAt: null, backupFailures: 0 });

  if (result.ring !== null && (edit.ring || edit.product)) result.ring = knownRing(result, settings, subject);
  const refusal =
    (edit.url ?? edit.nudgeUrl) && result.nudgeUrl && literalRefusal(result.nudgeUrl, settings.allowAddresses);
  if (refusal) throw new InvalidInputError(`${subject}: it could not be nudged, because ${refusal}.`);
  return result;
}

export function knownRing(
  { product, ring }: Pick<Install, 'product' | 'ring'>,
  settings: FleetSettings,
  subject: string,
) {
  const names = ringsOf(settings, product).map(({ name }) => name);
  const known = names.find((name) => name.toLowerCase() === ring?.toLowerCase());
  if (known) return known;
  throw new InvalidInputError(
    `${subject}: ring must be ${names.map((name) => `"${name}"`).join(' or ')}, got "${ring}"`,
  );
}
