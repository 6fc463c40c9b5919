import { Injectable } from '@nestjs/common';
import { check } from '../../common/check.js';
import { ConflictError, NotFoundError } from '../../common/errors.js';
import { storableText } from '../../common/text.js';
import type { Sql } from '../../database/sql.js';
import { decide, placeOf } from '../admission/admission.policy.js';
import { SnapshotStore } from '../admission/snapshot.store.js';
import { fleetPhase, neighbourPhase } from '../backups/slots.policy.js';
import { idsField, type InstallIds, isId } from './install.fields.js';
import type { Install } from './install.js';
import { InstallStore } from './install.store.js';

export function noSuchInstall(id: unknown): NotFoundError {
  return new NotFoundError(`There is no install with the id "${storableText(String(id), 100)}".`);
}

/** The steps that enrolling and editing share. Those that write need the fleet's lock. */
@Injectable()
export class Roster {
  constructor(
    private readonly store: InstallStore,
    private readonly snapshots: SnapshotStore,
  ) {}

  /** All of them, or an error that names the first one that is missing. */
  async load(sql: Sql, given: InstallIds): Promise<Install[]> {
    const ids = check('The install ids', idsField, given);
    const installs = await this.store.load(sql, ids.filter(isId));
    const found = new Set(installs.map(({ id }) => id));
    const missing = ids.find((id) => !found.has(id));
    if (missing !== undefined) throw noSuchInstall(missing);
    return installs;
  }

  /** For each install, the name of another that has its address, stored or earlier in the list. */
  async rivals(sql: Sql, installs: Install[]): Promise<(string | undefined)[]> {
    const keyOf = ({ product, urlKey }: Pick<Install, 'product' | 'urlKey'>) => `${urlKey} ${product}`;
    const stored = await this.store.atAddresses(
      sql,
      installs.map(({ urlKey }) => urlKey),
    );
    const owners = new Map(stored.map((owner) => [keyOf(owner), owner]));
    return installs.map((install) => {
      const owner = owners.getOrInsert(keyOf(install), install);
      return owner.id === install.id ? undefined : owner.name;
    });
  }

  async requireOwnAddresses(sql: Sql, installs: Install[]): Promise<void> {
    const rivals = await this.rivals(sql, installs);
    const index = rivals.findIndex((name) => name !== undefined);
    if (index >= 0) throw new ConflictError(`${installs[index]!.url} is already enrolled, as "${rivals[index]}".`);
  }

  async dealBackupSlots(sql: Sql, installs: Install[]): Promise<void> {
    if (installs.length === 0) return;
    const phases = await this.store.lastPhases(sql, [...new Set(installs.flatMap(({ server }) => server ?? []))]);
    let dealt = await this.store.dealSlots(sql, installs.length);
    for (const install of installs) {
      const neighbour = phases.get(install.server!);
      const own = fleetPhase(dealt++);
      install.backupPhase = neighbour === undefined ? own : neighbourPhase(neighbour);
      if (install.server !== null) phases.set(install.server, install.backupPhase);
    }
  }

  async placeInLine(sql: Sql, installs: Install[]): Promise<void> {
    const situation = await this.snapshots.read(sql, {});
    for (const install of installs) Object.assign(install, placeOf(install, decide(install, situation), situation.now));
  }
}
