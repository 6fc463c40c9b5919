import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import { check } from '../../common/check.js';
import { NotFoundError } from '../../common/errors.js';
import { duration, label } from '../../common/fields.js';
import { count } from '../../common/text.js';
import { Database } from '../../database/database.service.js';
import type { Sql } from '../../database/sql.js';
import { generateEnrollToken, hashKey } from '../../protocol/keys.js';
import type { Enrollment } from '../../protocol/messages.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import { Operations } from '../operations.service.js';
import { DEFAULT_PRODUCT } from '../releases/release.js';
import { knownRing, newInstall } from './enrollment.policy.js';
import { type Enrolled, Enrollments } from './enrollments.service.js';
import { enrollmentSchema, isId, MOST_AT_ONCE, sharedShape } from './install.fields.js';
import { InstallStore } from './install.store.js';
import { type TokenInfo, TokenStore } from './token.store.js';

export const tokenSchema = z.strictObject({
  /** Says, in listings and the audit log, who it is for. */
  label: label(100).optional(),
  uses: z.int().min(1).max(MOST_AT_ONCE).default(1),
  expiresIn: duration().prefault('7d'),
  /** Settings for the installs that enrol with it. */
  defaults: z.strictObject(sharedShape).default({}),
});

export type TokenOptions = z.input<typeof tokenSchema>;

const nameOf = ({ id, label }: TokenInfo) => label ?? id;

/** Tokens with which installs enrol themselves. */
@Injectable()
export class Tokens {
  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly operations: Operations,
    private readonly enrollments: Enrollments,
    private readonly store: TokenStore,
    private readonly installs: InstallStore,
    private readonly database: Database,
  ) {}

  async create(actor: string, options: TokenOptions = {}): Promise<TokenInfo & { token: string }> {
    const { label, uses, expiresIn, defaults } = check('createToken()', tokenSchema, options);
    const { ring, product = DEFAULT_PRODUCT } = defaults;
    if (ring) knownRing({ product, ring }, this.options, 'createToken()');
    const token = generateEnrollToken();
    return this.operations.change(actor, async (change) => {
      const info = await this.store.insert(change.sql, hashKey(token), label, defaults, uses, expiresIn);
      change.notes.push({ action: 'token.created', installId: null, detail: `${nameOf(info)}, ${count(uses, 'use')}` });
      change.admits = false;
      return { ...info, token };
    });
  }

  revoke(actor: string, id: string): Promise<void> {
    return this.operations.change(actor, async (change) => {
      const info = isId(id) && (await this.store.remove(change.sql, id));
      if (!info) throw new NotFoundError('There is no enrolment token with that id.');
      change.notes.push({ action: 'token.revoked', installId: null, detail: nameOf(info) });
      change.admits = false;
    });
  }

  /**
   * `undefined` if the token is not usable. An enrolment that is refused uses none of it up. One that is sent again with
   * the key that it chose gets the same answer, whatever has become of the token.
   */
  async redeem({ token, key, ...given }: Enrollment): Promise<Enrolled | undefined> {
    // Before the lock, which a caller with no token must not be able to take.
    const info = await this.store.findUsable(hashKey(token));
    if (!info) return (await this.earlierAnswer(this.database, key))?.enrolled;
    const enrollment = { ...info.defaults, ...check('The enrolment', enrollmentSchema, given) };
    return this.operations.change(`token ${nameOf(info)}`, async (change) => {
      const earlier = await this.earlierAnswer(change.sql, key);
      if (earlier || !(await this.store.use(change.sql, info.id))) return earlier?.enrolled;
      const install = newInstall(enrollment, this.options, change.now, 'The enrolment');
      return (await this.enrollments.add(change, [install], [key]))[0];
    });
  }

  /** For a key that is stored already. A retired one is refused. */
  private async earlierAnswer(sql: Sql, key: string | undefined): Promise<{ enrolled?: Enrolled } | undefined> {
    const stored = key && (await this.installs.findKey(sql, hashKey(key)));
    if (!stored) return undefined;
    return stored.isLive ? { enrolled: { id: stored.installId, key } } : {};
  }
}
