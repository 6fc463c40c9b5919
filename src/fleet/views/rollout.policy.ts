import type { Situation } from '../admission/gate.js';
import type { Release, ReleaseState } from '../releases/release.js';
import { isSuperseded, openRing, ringIndex, ringsOf } from '../releases/rings.policy.js';
import { toDate } from '../row-shape.js';
import { type Standing, type StandingCount, STANDINGS } from './census.store.js';

export interface ReleaseInfo extends Pick<
  Release,
  'id' | 'product' | 'version' | 'critical' | 'required' | 'url' | 'sha256'
> {
  notes: string | null;
  state: ReleaseState;
  /** A newer release has taken its place, so it goes to no further ring. */
  superseded: boolean;
  /** The last ring that it is open to. */
  ring: string;
  /** Installs that have failed it since it was last resumed. */
  failedInstallIds: string[];
  publishedAt: Date;
}

export type Progress = Record<Standing | 'total', number>;

export interface RingProgress extends Progress {
  name: string;
  open: boolean;
  bakeMs: number;
  /** While it bakes. */
  bakedAt: Date | null;
}

export interface Rollout extends ReleaseInfo {
  progress: Progress;
  rings: RingProgress[];
  /** Nobody is updating or waiting. */
  finished: boolean;
  /** `null` until an order has ended, and while the rollout stands still. */
  estimatedFinishAt: Date | null;
}

export function releaseInfo(
  release: Release,
  notes: string | null,
  { settings, catalog }: Pick<Situation, 'settings' | 'catalog'>,
): ReleaseInfo {
  const { id, product, version, critical, required, url, sha256, state, failed, publishedAt } = release;
  const rings = ringsOf(settings, product);
  return {
    id,
    product,
    version,
    critical,
    required,
    url,
    sha256,
    notes,
    state,
    superseded: isSuperseded(release, catalog),
    ring: rings[openRing(rings, release)]!.name,
    failedInstallIds: failed,
    publishedAt: new Date(publishedAt),
  };
}

export function rolloutOf(
  release: Release,
  info: ReleaseInfo,
  counts: StandingCount[],
  meanMs: number | null,
  situation: Situation,
): Rollout {
  const rings = ringsOf(situation.settings, release.product);
  const open = openRing(rings, release);
  let finishAt = situation.now;
  const byRing = rings.map(({ name, bake }, index): RingProgress => {
    const own = counts.filter(({ ring }) => ringIndex(rings, ring) === index);
    const progress = sum(own);
    const bakeMs = release.critical || index === rings.length - 1 ? 0 : bake;
    const bakedAt = index === open && release.bakingSince !== null ? release.bakingSince + bakeMs : null;
    const work = Math.ceil((progress.waiting + progress.updating) / situation.runCap) * (meanMs ?? 0);
    const lastWindow = Math.max(
      0,
      ...own.map(({ standing, lastReadyAt }) => (standing === 'waiting' && lastReadyAt) || 0),
    );
    finishAt = Math.max(finishAt + work, lastWindow + (meanMs ?? 0), bakedAt ?? 0);
    if (index >= open && bakedAt === null && progress.total > progress.excluded) finishAt += bakeMs;
    return { name, open: index <= open, bakeMs, bakedAt: toDate(bakedAt), ...progress };
  });
  const progress = sum(counts);
  const finished = progress.waiting + progress.updating === 0;
  const moves = release.state === 'active' && !info.superseded && !situation.disabled && !finished && meanMs !== null;
  return { ...info, progress, rings: byRing, finished, estimatedFinishAt: moves ? new Date(finishAt) : null };
}

function sum(counts: StandingCount[]): Progress {
  const progress = Object.fromEntries(['total', ...STANDINGS].map((standing) => [standing, 0])) as Progress;
  for (const { standing, installs } of counts) {
    progress[standing] += installs;
    progress.total += installs;
  }
  return progress;
}
