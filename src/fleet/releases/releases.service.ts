import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import { check } from '../../common/check.js';
import { ConflictError, NotFoundError } from '../../common/errors.js';
import { label } from '../../common/fields.js';
import { storableText } from '../../common/text.js';
import { urlField, versionField } from '../../protocol/messages.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import { type Change, Operations } from '../operations.service.js';
import { DEFAULT_PRODUCT, type Release, releaseName, type ReleaseState } from './release.js';
import { ReleaseStore } from './release.store.js';
import { openRing, ringLabel, ringsOf } from './rings.policy.js';
import { Rings } from './rings.service.js';
import { versionKey } from './version.js';

export const productField = label(100).trim().min(1);

export const comparableVersionField = versionField.refine((version) => versionKey(version) !== null, {
  error: "must be a SemVer version, such as '1.5.15'",
});

export const releaseSchema = z.strictObject({
  version: comparableVersionField,
  product: productField.default(DEFAULT_PRODUCT),
  /** Goes before all other work, and skips bake times and maintenance windows. */
  critical: z.boolean().default(false),
  /** Older installs must pass through this version on their way to a newer one. */
  required: z.boolean().default(false),
  /** Where members download it. */
  url: urlField.optional(),
  sha256: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^[\da-f]{64}$/, { error: 'must be 64 hexadecimal digits' })
    .optional(),
  notes: z.string().max(20_000).optional(),
});

export type ReleaseInput = z.input<typeof releaseSchema>;

/** A version, or with several products `{ version, product }`. */
export type ReleaseRef = string | { version: string; product?: string | undefined };

export const refSchema = z.object({ version: versionField, product: productField.default(DEFAULT_PRODUCT) });

export function findRelease(catalog: readonly Release[], ref: ReleaseRef): Release {
  const wanted = check('The release', refSchema, typeof ref === 'string' ? { version: ref } : ref);
  const key = versionKey(wanted.version);
  const release = catalog.find((each) => each.product === wanted.product && each.versionKey === key);
  if (!release) throw new NotFoundError(`There is no release ${releaseName(wanted)}.`);
  return release;
}

/** What operators do to releases. */
@Injectable()
export class Releases {
  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly operations: Operations,
    private readonly store: ReleaseStore,
    private readonly rings: Rings,
  ) {}

  /** Publishing the same release again changes nothing, so that a pipeline can be rerun. */
  async publish(actor: string, input: ReleaseInput): Promise<Release> {
    const { url = null, sha256 = null, notes, ...given } = check('publishRelease()', releaseSchema, input);
    const key = versionKey(given.version)!;
    return this.operations.change(actor, async (change) => {
      const catalog = await this.store.catalog(change.sql);
      const known = catalog.find((each) => each.product === given.product && each.versionKey === key);
      if (known) {
        const fields = { url, sha256, critical: given.critical, required: given.required };
        const differs = Object.entries(fields).find(([field, value]) => known[field as keyof Release] !== value);
        if (!differs && known.state !== 'recalled') return known;
        const why = differs ? `is already published, with another value for ${differs[0]}` : 'was recalled';
        throw new ConflictError(`Release ${releaseName(known)} ${why}. Publish a new version.`);
      }
      const release = await this.store.insert(change.sql, {
        ...given,
        url,
        sha256,
        versionKey: key,
        notes: notes ? storableText(notes, Infinity) : null,
        ring: ringLabel(ringsOf(this.options, given.product), 0),
      });
      await this.rings.wake(change.sql, release);
      const detail = `${releaseName(release)}${release.critical ? ', critical' : ''}`;
      change.notes.push({ action: 'release.published', installId: null, detail });
      return release;
    });
  }

  setState(actor: string, ref: ReleaseRef, state: Exclude<ReleaseState, 'halted'>): Promise<void> {
    return this.change(actor, ref, async (change, release, catalog) => {
      if (release.state === state) return;
      if (release.state === 'recalled')
        throw new ConflictError(`Release ${releaseName(release)} was recalled. Publish a new version.`);
      const changed =
        state === 'active' ? { ...release, state, failed: [], movedAt: change.now } : { ...release, state };
      await this.store.save(change.sql, changed);
      // Installs that waited for it, or behind it if it was required, may now go to another release.
      const others = catalog.filter(
        (each) => each.product === release.product && each.state === 'active' && each !== release,
      );
      const woken = state === 'active' ? changed : state === 'recalled' && release.required && others.at(-1);
      if (woken) await this.rings.wake(change.sql, { ...woken, ring: state === 'active' ? woken.ring : null });
      const action = { active: 'release.resumed', paused: 'release.paused', recalled: 'release.recalled' }[state];
      change.notes.push({ action, installId: null, detail: releaseName(release) });
      change.alerts.push({ kind: 'rollout.halted', subject: String(release.id), message: null });
    });
  }

  /** Naming the ring to open makes it safe to race a tick, or another operator: if it is open, nothing happens. */
  promote(actor: string, ref: ReleaseRef, ring: string): Promise<void> {
    return this.change(actor, ref, async (change, release) => {
      const rings = ringsOf(this.options, release.product);
      const names = rings.map(({ name }) => name);
      const wanted = names.indexOf(check('promote(): the ring', z.enum(names), ring));
      if (wanted <= openRing(rings, release)) return;
      if (release.state !== 'active') {
        throw new ConflictError(`Release ${releaseName(release)} is ${release.state}, so it cannot be promoted.`);
      }
      change.notes.push(await this.rings.openNext(change.sql, { ...release, ring: names[wanted - 1]! }, change.now));
    });
  }

  private change(
    actor: string,
    ref: ReleaseRef,
    work: (change: Change, release: Release, catalog: Release[]) => Promise<void>,
  ) {
    return this.operations.change(actor, async (change) => {
      const catalog = await this.store.catalog(change.sql);
      await work(change, findRelease(catalog, ref), catalog);
    });
  }
}
