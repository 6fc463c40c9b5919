import type { FleetSettings, Ring } from '../fleet.options.js';
import type { Release } from './release.js';

const ONE_RING: Ring[] = [{ name: 'all', bake: 0 }];

export function ringsOf({ rings }: Pick<FleetSettings, 'rings'>, product: string): Ring[] {
  if (Array.isArray(rings)) return rings;
  return rings && Object.hasOwn(rings, product) ? rings[product]! : ONE_RING;
}

/** No ring, or one that the options no longer name, is the last. */
export function ringIndex(rings: Ring[], name: string | null): number {
  const index = rings.findIndex((ring) => ring.name === name);
  return index < 0 ? rings.length - 1 : index;
}

/** The last ring that `release` is open to. If that ring was renamed, it starts again from the first. */
export function openRing(rings: Ring[], release: Pick<Release, 'ring'>): number {
  if (release.ring === null) return rings.length - 1;
  return Math.max(
    0,
    rings.findIndex(({ name }) => name === release.ring),
  );
}

/** What a release stores as its `ring` when it is open up to `index`. */
export function ringLabel(rings: Ring[], index: number): string | null {
  return index < rings.length - 1 ? rings[index]!.name : null;
}

/** Whether a newer release makes it pointless to take this one to further rings. */
export function isSuperseded(release: Release, catalog: readonly Release[]): boolean {
  const replaces = ({ product, versionKey, state }: Release) =>
    product === release.product && versionKey > release.versionKey && state !== 'recalled';
  return !release.critical && !release.required && catalog.some(replaces);
}

/** Whether the open ring has an install that is still expected to update, one that has, and one that could have. */
export interface RingFacts {
  waiting: boolean;
  updated: boolean;
  behind: boolean;
}

/** A ring in which nobody runs the release has proved nothing, and so holds it, unless nobody there ever would. */
export function ringStep(release: Release, ring: Ring, facts: RingFacts, now: number): 'wait' | 'bake' | 'advance' {
  if (facts.waiting) return 'wait';
  if (!facts.updated) return facts.behind ? 'wait' : 'advance';
  if (release.critical || now >= (release.bakingSince ?? now) + ring.bake) return 'advance';
  return release.bakingSince === null ? 'bake' : 'wait';
}
