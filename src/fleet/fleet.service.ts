import { Injectable } from '@nestjs/common';
import { check } from '../common/check.js';
import { label } from '../common/fields.js';
import { processRole } from '../common/process-role.js';
import { LineStore } from './admission/line.store.js';
import { FleetReader } from './fleet-reader.js';
import { runCapField } from './fleet.options.js';
import { type Enrolled, Enrollments } from './members/enrollments.service.js';
import type { EnrollOptions, InstallChanges, InstallIds } from './members/install.fields.js';
import { Members, type RotationOptions } from './members/members.service.js';
import type { TokenInfo } from './members/token.store.js';
import { type TokenOptions, Tokens } from './members/tokens.service.js';
import type { Imported } from './members/transfers.service.js';
import { Operations } from './operations.service.js';
import { type ReleaseInput, type ReleaseRef, Releases } from './releases/releases.service.js';
import type { ReleaseInfo } from './views/rollout.policy.js';

/**
 * The fleet, as an operator uses it. Each change is all or nothing, is written to the audit log, and has filled any
 * free slot by the time that it resolves. What takes `ids` takes one id or many.
 */
@Injectable()
export class Fleet extends FleetReader {
  private readonly actor: string = processRole();

  constructor(
    private readonly enrollments: Enrollments,
    private readonly members: Members,
    private readonly tokenControls: Tokens,
    private readonly releaseControls: Releases,
    private readonly operations: Operations,
    private readonly line: LineStore,
  ) {
    super();
  }

  /** The same service, with `actor` named in the audit log for what it does. Default: `app` or `cli`. */
  as(actor: string): Fleet {
    return Object.create(this, { actor: { value: check('The actor', label(200), actor) } }) as Fleet;
  }

  async enroll(install: EnrollOptions): Promise<Enrolled> {
    return (await this.enrollments.enroll(this.actor, [install], () => 'enroll()'))[0]!;
  }

  /** The same for up to 100,000. */
  enrollMany(installs: EnrollOptions[]): Promise<Enrolled[]> {
    return this.enrollments.enroll(this.actor, installs, (index) => `enrollMany(), item ${index}`);
  }

  /** Enrols every row, or none. The result has the only copy of each key. */
  importCsv(file: string | Uint8Array): Promise<Imported> {
    return this.transfers.import(this.actor, file);
  }

  /** A token for `POST /fleet/v1/enroll`. It is shown only now. */
  createToken(options?: TokenOptions): Promise<TokenInfo & { token: string }> {
    return this.tokenControls.create(this.actor, options);
  }

  revokeToken(id: string): Promise<void> {
    return this.tokenControls.revoke(this.actor, id);
  }

  /** Changes the settings that are given. `null` removes one, such as a pin. */
  edit(ids: InstallIds, changes: InstallChanges): Promise<void> {
    return this.members.edit(this.actor, ids, changes);
  }

  /** Makes the URL from which a flagged install last checked in its own. A default nudge URL moves with it. */
  acceptMove(id: string, to?: Pick<InstallChanges, 'url' | 'nudgeUrl'>): Promise<void> {
    return this.members.acceptMove(this.actor, id, to);
  }

  /** It still checks in, is told that it is suspended, and gets no orders. */
  suspend(ids: InstallIds): Promise<void> {
    return this.members.setSuspended(this.actor, ids, true);
  }

  unsuspend(ids: InstallIds): Promise<void> {
    return this.members.setSuspended(this.actor, ids, false);
  }

  /** Ends its keys at once, and keeps its record. `rotateKey()` lets it back in. */
  revoke(ids: InstallIds): Promise<void> {
    return this.members.revoke(this.actor, ids);
  }

  /** A new key. The old one works until the overlap ends. */
  rotateKey(id: string, options?: RotationOptions): Promise<Enrolled> {
    return this.members.rotateKey(this.actor, id, options);
  }

  /** Deletes it, with its keys and orders. The audit log keeps its entries. */
  remove(ids: InstallIds): Promise<void> {
    return this.members.remove(this.actor, ids);
  }

  /** Puts it in line for a backup, under the usual caps. */
  backUpNow(ids: InstallIds): Promise<void> {
    return this.members.backUpNow(this.actor, ids);
  }

  /** Forgets its backoff, and that it was parked, skipped or rolled back. */
  retry(ids: InstallIds): Promise<void> {
    return this.members.retry(this.actor, ids);
  }

  /** It is not offered this version, and no ring waits for it. */
  skip(ids: InstallIds, version: string): Promise<void> {
    return this.members.skip(this.actor, ids, version);
  }

  /** Cancels its open order. Its member stops at its next report. */
  freeSlot(id: string): Promise<void> {
    return this.members.freeSlot(this.actor, id);
  }

  /** Starts a rollout. Publishing the same release again changes nothing. */
  async publishRelease(release: ReleaseInput): Promise<ReleaseInfo> {
    const { id } = await this.releaseControls.publish(this.actor, release);
    return (await this.releases()).find((each) => each.id === id)!;
  }

  /** Orders that are running finish; the others are withdrawn. */
  pause(release: ReleaseRef): Promise<void> {
    return this.releaseControls.setState(this.actor, release, 'paused');
  }

  /** After a pause or a halt. Failures are counted afresh. */
  resume(release: ReleaseRef): Promise<void> {
    return this.releaseControls.setState(this.actor, release, 'active');
  }

  /** It is never offered again. Installs that have it keep it until a newer release. */
  recall(release: ReleaseRef): Promise<void> {
    return this.releaseControls.setState(this.actor, release, 'recalled');
  }

  /** Opens a release to `ring` now, without waiting for the rings before it. */
  promote(release: ReleaseRef, ring: string): Promise<void> {
    return this.releaseControls.promote(this.actor, release, ring);
  }

  /** For every head, and at once. `null` returns to the option. Lowering it ends no order. */
  async setRunCap(runCap: number | null): Promise<void> {
    const checked = check('setRunCap(): the cap', runCapField.nullable(), runCap);
    await this.operations.change(this.actor, async ({ sql, notes }) => {
      await this.line.setRunCap(sql, checked);
      notes.push({ action: 'cap.changed', installId: null, detail: `runCap ${checked ?? this.options.runCap}` });
    });
  }
}
