import { Inject, Injectable } from '@nestjs/common';
import { Clock } from '../../common/clock.js';
import { Database } from '../../database/database.service.js';
import type { Sql } from '../../database/sql.js';
import type { Ledger } from '../admission/ledger.js';
import { LineStore } from '../admission/line.store.js';
import { AuditStore, HEAD_ACTOR } from '../audit.store.js';
import { FleetLock } from '../fleet-lock.store.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import { type Release, releaseName } from './release.js';
import { ReleaseStore } from './release.store.js';
import { isSuperseded, openRing, ringLabel, ringsOf, ringStep } from './rings.policy.js';

/** Takes releases from ring to ring. */
@Injectable()
export class Rings {
  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly database: Database,
    private readonly lock: FleetLock,
    private readonly releases: ReleaseStore,
    private readonly line: LineStore,
    private readonly audit: AuditStore,
    private readonly clock: Clock,
  ) {}

  /** Whether a round may have completed a ring, so that the next opens without waiting for a tick. */
  mayMove(ledger: Ledger, isReview: boolean): boolean {
    if (this.climbing(ledger.catalog).length === 0) return false;
    return (
      isReview || ledger.snapshot.installs.some(({ id, holdsRing }) => holdsRing && !ledger.installs.get(id)!.holdsRing)
    );
  }

  /** Starts the bake of each ring that is complete, and opens the next where it is over. Resolves with whether any opened. */
  async advance(catalog: readonly Release[]): Promise<boolean> {
    if ((await this.steps(this.database, catalog, this.clock.now())).length === 0) return false;
    return this.lock.hold(async (sql, now) => {
      const steps = await this.steps(sql, await this.releases.catalog(sql), now);
      for (const { release, step } of steps) {
        if (step === 'bake') await this.releases.save(sql, { ...release, bakingSince: now });
        else await this.audit.add(sql, HEAD_ACTOR, [await this.openNext(sql, release, now)]);
      }
      return steps.some(({ step }) => step === 'advance');
    });
  }

  /** Under the lock. */
  async openNext(sql: Sql, release: Release, now: number) {
    const rings = ringsOf(this.options, release.product);
    const next = openRing(rings, release) + 1;
    const moved = { ...release, ring: ringLabel(rings, next), bakingSince: null, movedAt: now };
    await this.releases.save(sql, moved);
    await this.wake(sql, moved);
    const detail = `${releaseName(release)} is open to ring "${rings[next]!.name}"`;
    return { action: 'release.promoted', installId: null, detail };
  }

  /** Under the lock: has admission look at the installs that `release` is open to. */
  async wake(sql: Sql, release: Release): Promise<void> {
    const rings = ringsOf(this.options, release.product);
    const open = openRing(rings, release);
    const names = open === rings.length - 1 ? null : rings.slice(0, open + 1).map(({ name }) => name);
    await this.line.wakeForRelease(sql, release.product, release.versionKey, names, release.critical);
  }

  /** When the next bake ends. */
  nextBakeEnd(catalog: readonly Release[], now: number): number {
    const ends = this.climbing(catalog).map(({ release, ring }) => (release.bakingSince ?? Infinity) + ring.bake);
    return Math.min(...ends.filter((end) => end > now));
  }

  /** The releases that wait in a ring where nobody runs them, and nobody is still expected to. */
  async unproven(catalog: readonly Release[]): Promise<Release[]> {
    const stuck = [];
    for (const { release, ring } of this.climbing(catalog)) {
      const { waiting, updated, behind } = await this.releases.ringFacts(this.database, release, ring.name);
      if (behind && !waiting && !updated) stuck.push(release);
    }
    return stuck;
  }

  private climbing(catalog: readonly Release[]) {
    return catalog.flatMap((release) => {
      if (release.ring === null || release.state !== 'active' || isSuperseded(release, catalog)) return [];
      const rings = ringsOf(this.options, release.product);
      const open = openRing(rings, release);
      return open < rings.length - 1 ? [{ release, ring: rings[open]! }] : [];
    });
  }

  private async steps(sql: Sql, catalog: readonly Release[], now: number) {
    const steps = [];
    for (const { release, ring } of this.climbing(catalog)) {
      const step = ringStep(release, ring, await this.releases.ringFacts(sql, release, ring.name), now);
      if (step !== 'wait') steps.push({ release, step });
    }
    return steps;
  }
}
