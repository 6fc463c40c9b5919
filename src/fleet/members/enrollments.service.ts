import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import { check } from '../../common/check.js';
import { generateKey, hashKey } from '../../protocol/keys.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import { type Change, Operations } from '../operations.service.js';
import { newInstall } from './enrollment.policy.js';
import { enrollmentSchema, type EnrollOptions, MOST_AT_ONCE } from './install.fields.js';
import type { Install } from './install.js';
import { InstallStore } from './install.store.js';
import { Roster } from './roster.service.js';

export interface Enrolled {
  id: string;
  /** Shown only now: the head stores its hash. */
  key: string;
}

@Injectable()
export class Enrollments {
  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly operations: Operations,
    private readonly roster: Roster,
    private readonly store: InstallStore,
  ) {}

  async enroll(actor: string, given: EnrollOptions[], subjectOf: (index: number) => string): Promise<Enrolled[]> {
    check('enrollMany(): the installs', z.array(z.unknown()).max(MOST_AT_ONCE), given);
    const checked = given.map((each, index) => check(subjectOf(index), enrollmentSchema, each));
    return this.operations.change(actor, (change) =>
      this.add(
        change,
        checked.map((each, index) => newInstall(each, this.options, change.now, subjectOf(index))),
      ),
    );
  }

  /** All of them, or none. `keys` has those that the installs chose themselves. */
  async add(change: Change, installs: Install[], keys: (string | undefined)[] = []): Promise<Enrolled[]> {
    const { sql, now } = change;
    await this.roster.requireOwnAddresses(sql, installs);
    await this.roster.dealBackupSlots(sql, installs);
    await this.roster.placeInLine(sql, installs);
    await this.store.insert(sql, installs);
    const enrolled = installs.map(({ id }, index) => ({ id, key: keys[index] ?? generateKey() }));
    await this.store.addKeys(
      sql,
      enrolled.map(({ id, key }) => ({ id, hash: hashKey(key) })),
    );
    for (const { id, name, url } of installs)
      change.notes.push({ action: 'install.enrolled', installId: id, detail: `${name}, ${url}` });
    change.admits = installs.some(({ readyAt }) => readyAt !== null && readyAt <= now);
    return enrolled;
  }
}
