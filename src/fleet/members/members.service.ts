import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import { check } from '../../common/check.js';
import { formatDuration, MINUTE } from '../../common/duration.js';
import { ConflictError } from '../../common/errors.js';
import { duration } from '../../common/fields.js';
import { generateKey, hashKey } from '../../protocol/keys.js';
import { RoundStore } from '../admission/round.store.js';
import { takesBackups } from '../backups/backup.policy.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import { AlertStore } from '../monitoring/alert.store.js';
import { type Change, Operations } from '../operations.service.js';
import { ReleaseStore } from '../releases/release.store.js';
import { findRelease } from '../releases/releases.service.js';
import { edited } from './enrollment.policy.js';
import type { Enrolled } from './enrollments.service.js';
import { editSchema, type InstallChanges, type InstallIds } from './install.fields.js';
import { CLEAN_SLATE, type Install } from './install.js';
import { InstallStore } from './install.store.js';
import { Roster } from './roster.service.js';

/** An install whose slot was freed by hand does not take it straight back. */
const REST_AFTER_FREEING = 15 * MINUTE;

export const rotationSchema = z.strictObject({
  /** How long the old key keeps working. `'0s'` ends it at once. */
  overlap: duration({ min: 0 }).prefault('7d'),
});

export type RotationOptions = z.input<typeof rotationSchema>;

type Revise = (installs: Install[], change: Change) => Install[] | Promise<Install[]>;

/** What operators do to installs. Each call changes all of the installs that it names, or none. */
@Injectable()
export class Members {
  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly operations: Operations,
    private readonly roster: Roster,
    private readonly store: InstallStore,
    private readonly orders: RoundStore,
    private readonly releases: ReleaseStore,
    private readonly alerts: AlertStore,
  ) {}

  async edit(actor: string, ids: InstallIds, changes: InstallChanges): Promise<void> {
    const fields = Object.entries(check('edit()', editSchema, changes)).filter(([, value]) => value !== undefined);
    // A nudge URL may hold a secret.
    const detail = fields.map(([field]) =>
      field === 'nudgeUrl' ? field : `${field} ${JSON.stringify(changes[field as keyof InstallChanges])}`,
    );
    await this.revise(actor, ids, 'install.edited', detail.join(', '), (installs, change) =>
      this.apply(installs, changes, change),
    );
  }

  acceptMove(actor: string, id: string, changes: Pick<InstallChanges, 'url' | 'nudgeUrl'> = {}): Promise<void> {
    return this.revise(actor, [id], 'install.moved', '', async (installs, change) => {
      const { name, cloneUrl } = installs[0]!;
      if (cloneUrl === null)
        throw new ConflictError(`"${name}" has not checked in from another URL. To move it anyway, edit its url.`);
      return this.apply(installs, { nudgeUrl: changes.nudgeUrl, url: changes.url ?? cloneUrl }, change);
    });
  }

  setSuspended(actor: string, ids: InstallIds, suspended: boolean): Promise<void> {
    return this.revise(actor, ids, suspended ? 'install.suspended' : 'install.unsuspended', '', (installs) =>
      installs.map((install) => {
        if (install.status === 'revoked')
          throw new ConflictError(`The key of "${install.name}" is revoked. Rotate it to let the install back in.`);
        return { ...install, status: suspended ? 'suspended' : 'active' };
      }),
    );
  }

  revoke(actor: string, ids: InstallIds): Promise<void> {
    return this.revise(actor, ids, 'install.revoked', '', async (installs, { sql }) => {
      const found = installs.map(({ id }) => id);
      await this.store.deleteKeys(sql, found);
      // It can no longer report, and that is no failure of the release.
      await this.orders.cancelOrders(sql, found);
      return installs.map((install) => ({ ...install, status: 'revoked' }));
    });
  }

  async rotateKey(actor: string, id: string, options: RotationOptions = {}): Promise<Enrolled> {
    const { overlap } = check('rotateKey()', rotationSchema, options);
    const key = generateKey();
    await this.revise(
      actor,
      [id],
      'install.key-rotated',
      `overlap ${formatDuration(overlap)}`,
      async (installs, { sql }) => {
        await this.store.retireKeys(sql, id, overlap);
        await this.store.addKeys(sql, [{ id, hash: hashKey(key) }]);
        return installs.map((install) => ({
          ...install,
          status: install.status === 'revoked' ? 'active' : install.status,
        }));
      },
    );
    return { id, key };
  }

  remove(actor: string, ids: InstallIds): Promise<void> {
    return this.operations.change(actor, async ({ sql, notes }) => {
      const installs = await this.roster.load(sql, ids);
      const found = installs.map(({ id }) => id);
      await this.store.remove(sql, found);
      await this.alerts.forget(sql, found);
      for (const { id, name, url } of installs)
        notes.push({ action: 'install.removed', installId: id, detail: `${name}, ${url}` });
    });
  }

  backUpNow(actor: string, ids: InstallIds): Promise<void> {
    return this.revise(actor, ids, 'install.backup-asked', '', (installs, { now }) =>
      installs.map((install) => {
        if (install.status !== 'active')
          throw new ConflictError(`"${install.name}" is ${install.status}, so it gets no orders.`);
        if (!takesBackups(install)) throw new ConflictError(`"${install.name}" has no handler for backups.`);
        return { ...install, backupAskedAt: now, restingUntil: null, unreachableUntil: null };
      }),
    );
  }

  retry(actor: string, ids: InstallIds): Promise<void> {
    return this.revise(actor, ids, 'install.retried', '', (installs) =>
      installs.map((install) => ({ ...install, ...CLEAN_SLATE, declined: {} })),
    );
  }

  skip(actor: string, ids: InstallIds, version: string): Promise<void> {
    return this.revise(actor, ids, 'install.skipped', version, async (installs, { sql, alerts }) => {
      const catalog = await this.releases.catalog(sql);
      return installs.map((install) => {
        const { versionKey } = findRelease(catalog, { version, product: install.product });
        alerts.push({ kind: 'update.failed', subject: install.id, message: null });
        return { ...install, declined: { ...install.declined, [versionKey]: 'skipped' } };
      });
    });
  }

  freeSlot(actor: string, id: string): Promise<void> {
    return this.revise(actor, [id], 'install.slot-freed', '', async ([install], { sql, now }) => {
      const freed = await this.orders.cancelOrders(sql, [id]);
      if (freed.length === 0) throw new ConflictError(`"${install!.name}" holds no slot.`);
      return [{ ...install!, restingUntil: now + REST_AFTER_FREEING }];
    });
  }

  private async apply(installs: Install[], changes: InstallChanges, { sql, now, alerts }: Change): Promise<Install[]> {
    const edit = check('edit()', editSchema, changes);
    const after = installs.map((install) => edited(install, edit, this.options, now, `Install "${install.name}"`));
    if (edit.url ?? edit.product) await this.roster.requireOwnAddresses(sql, after);
    const rehoused = after.filter(({ server }, index) => server !== null && server !== installs[index]!.server);
    await this.roster.dealBackupSlots(sql, rehoused);
    after.forEach(({ id, cloneUrl, backups }, index) => {
      if (cloneUrl !== installs[index]!.cloneUrl) alerts.push({ kind: 'install.clone', subject: id, message: null });
      if (!backups && installs[index]!.backups) alerts.push({ kind: 'backup.failed', subject: id, message: null });
    });
    return after;
  }

  private revise(actor: string, ids: InstallIds, action: string, detail: string, revise: Revise): Promise<void> {
    return this.operations.change(actor, async (change) => {
      const installs = await revise(await this.roster.load(change.sql, ids), change);
      await this.roster.placeInLine(change.sql, installs);
      await this.store.save(change.sql, installs);
      for (const { id, name } of installs)
        change.notes.push({ action, installId: id, detail: detail ? `${name}: ${detail}` : name });
    });
  }
}
