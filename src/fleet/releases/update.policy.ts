import { nextOpening } from '../../calendar/window.js';
import { Zone } from '../../calendar/zone.js';
import { allOpen, type Gate, gate, type Situation } from '../admission/gate.js';
import type { Install } from '../members/install.js';
import { licenseStatus } from '../members/license.policy.js';
import { formatWindow } from '../time-window.js';
import type { Release } from './release.js';
import { openRing, ringIndex, ringsOf } from './rings.policy.js';
import { versionKey } from './version.js';

/** An install that has tried one version this often is parked. */
export const MOST_TRIES = 3;

export interface UpdateProspect {
  gates: Gate[];
  release: Release | undefined;
  critical: boolean;
}

const ROLLOUT_STATES = {
  active: 'is under way',
  paused: 'is paused',
  halted: 'was halted after failures; resume or recall it',
  recalled: 'was recalled',
};

/** The release that an install should go to next, and what stands in the way. */
export function updateProspect(install: Install, situation: Situation): UpdateProspect {
  const gates = ownGates(install, situation);
  const none = { gates, release: undefined, critical: false };
  const { version, versionKey: current, pinnedVersion } = install;
  if (current === null) return none;

  const newer = situation.catalog.filter(
    (each) => each.product === install.product && each.state !== 'recalled' && each.versionKey > current,
  );
  gates.push(
    gate('release', newer.length > 0, () =>
      newer.length > 0 ? `${newer.at(-1)!.version} is newer than ${version}.` : `No release is newer than ${version}.`,
    ),
  );
  if (newer.length === 0) return none;

  const allowed = pinnedVersion ? newer.filter((each) => each.versionKey <= versionKey(pinnedVersion)!) : newer;
  gates.push(
    gate('pin', allowed.length > 0, () => (pinnedVersion ? `It is pinned to ${pinnedVersion}.` : 'It is not pinned.')),
  );
  if (allowed.length === 0) return none;

  const required = allowed.findIndex((each) => each.required);
  const steps = required < 0 ? allowed : allowed.slice(0, required + 1);
  const release = steps.findLast((each) => allOpen(offerGates(install, each, situation))) ?? steps.at(-1)!;
  // A required step on the way to a critical release is as urgent as that release.
  const critical = allowed.some(
    (each) => each.critical && each.state === 'active' && (release.required || each.versionKey <= release.versionKey),
  );
  gates.push(...offerGates(install, release, situation), ...timeGates(install, release, critical, situation));
  return { gates, release, critical };
}

function ownGates(install: Install, { settings, now }: Situation): Gate[] {
  const { autoUpdate, accepts, version, versionKey: key } = install;
  const license = licenseStatus({ ...install, status: 'active' }, settings.licenseGrace, now);
  const takesUpdates = accepts?.includes('update') ?? true;
  return [
    gate(
      'license',
      license !== 'expired',
      () => `Its licence is ${license === 'grace' ? 'in its grace period' : license}.`,
    ),
    gate('auto-update', autoUpdate, () => `Automatic updates are ${autoUpdate ? 'on' : 'off'} for it.`),
    gate('accepts', takesUpdates, () => `It ${takesUpdates ? 'accepts' : 'has no handler for'} updates.`),
    gate('version', key !== null, () => {
      if (version === null) return 'It has never checked in, so its version is unknown.';
      return key ? `It runs ${version}.` : `It runs "${version}", which is not comparable with a SemVer version.`;
    }),
  ];
}

function offerGates(install: Install, release: Release, { settings }: Situation): Gate[] {
  const { version, state } = release;
  const rings = ringsOf(settings, install.product);
  const [own, open] = [ringIndex(rings, install.ring), openRing(rings, release)];
  const bakedAt = release.bakingSince !== null && own === open + 1 ? release.bakingSince + rings[open]!.bake : Infinity;
  const declined = install.declined[release.versionKey];
  const tries = install.triedVersion === version ? install.tries : 0;
  return [
    gate('rollout', state === 'active', () => `The rollout of ${version} ${ROLLOUT_STATES[state]}.`),
    gate(
      'ring',
      own <= open,
      () =>
        own <= open
          ? `${version} has reached its ring, "${rings[own]!.name}".`
          : `It is in ring "${rings[own]!.name}", and ${version} is still in ring "${rings[open]!.name}".`,
      bakedAt,
    ),
    gate('attempts', !declined && tries < MOST_TRIES, () => {
      if (declined === 'rolled_back')
        return `It rolled ${version} back, and is not offered it again until an operator retries it.`;
      if (declined === 'skipped') return `An operator skipped ${version} for it.`;
      if (tries >= MOST_TRIES)
        return `It is parked: ${tries} tries have not brought it to ${version}. Fix it, then retry it.`;
      return `It has tried ${version} ${tries} of ${MOST_TRIES} times.`;
    }),
  ];
}

function timeGates(install: Install, release: Release, critical: boolean, { now, siteZone }: Situation): Gate[] {
  const { maintenanceWindow: window, updateRetryAt } = install;
  const zone = install.timeZone ?? siteZone;
  const opening = window && !critical ? nextOpening(window, now, Zone.of(zone)) : now;
  const gates = [
    gate(
      'window',
      opening <= now,
      () => {
        if (!window) return 'It has no maintenance window.';
        if (critical) return 'A critical update does not wait for its maintenance window.';
        return `Its maintenance window, ${formatWindow(window)} in ${zone}, is ${opening <= now ? 'open' : 'closed'}.`;
      },
      opening,
    ),
  ];
  if (install.triedVersion === release.version && updateRetryAt !== null && updateRetryAt > now) {
    gates.push(
      gate('backoff', false, () => `Its last try at ${release.version} failed, so it is backed off.`, updateRetryAt),
    );
  }
  return gates;
}
