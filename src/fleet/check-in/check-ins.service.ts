import { Inject, Injectable } from '@nestjs/common';
import { Clock } from '../../common/clock.js';
import { SECOND } from '../../common/duration.js';
import { NotFoundError } from '../../common/errors.js';
import { hashKey } from '../../protocol/keys.js';
import type { CheckIn, CheckInReply, Order, Report, ReportReply } from '../../protocol/messages.js';
import { Admission } from '../admission/admission.service.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import { addressKey, withoutSecrets } from '../members/address.js';
import { isId } from '../members/install.fields.js';
import { polls } from '../members/install.js';
import { licenseStatus } from '../members/license.policy.js';
import { type Caller, ContactStore, type OpenOrder } from './contact.store.js';
import { phaseOf, regularWait, waitUntilReady } from './pace.policy.js';
import { RateLimit, wrongKey } from './refusals.js';
import { UnlicensedStore } from './unlicensed.store.js';

const KEYLESS_PER_MINUTE = 600;
/** A member sends a few. This stops one that is stuck in a loop from crowding out the rest. */
const PER_KEY_PER_MINUTE = 6000;

/** Answers members. */
@Injectable()
export class CheckIns {
  private readonly keyless = new RateLimit(KEYLESS_PER_MINUTE, 'check-ins without a key');
  private readonly keyed = new RateLimit(PER_KEY_PER_MINUTE, 'requests with one key');

  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly contacts: ContactStore,
    private readonly unlicensed: UnlicensedStore,
    private readonly admission: Admission,
    private readonly clock: Clock,
  ) {}

  async checkIn(key: string, checkIn: CheckIn): Promise<CheckInReply> {
    this.keyed.check(this.clock.now(), key);
    const facts = checkIn.facts ? JSON.stringify(checkIn.facts) : null;
    const caller = await this.contacts.record({ keyHash: hashKey(key), urlKey: addressKey(checkIn.url), facts });
    if (!caller) throw wrongKey();
    this.keyed.count(key);
    if (isRoutine(caller, checkIn)) return this.reply(caller, null);

    const { id } = caller;
    const { ledger } = await this.admission.submit({ type: 'check-in', installId: id, checkIn, polls: caller.polls });
    const install = ledger.installs.get(id);
    if (!install) throw wrongKey();
    if (caller.isClone) return this.reply({ ...caller, order: null, polls: false }, null);
    const open = ledger.open.find(({ installId }) => installId === id);
    const { url, sha256 } = (open && ledger.release(open.releaseId)) ?? {};
    const order = open ? { ...open, url, sha256 } : null;
    return this.reply({ ...caller, ...install, now: ledger.now, order, polls: polls(install) }, install.expectedAt);
  }

  async checkInWithoutKey({ url, version }: CheckIn): Promise<CheckInReply> {
    const now = this.clock.now();
    this.keyless.check(now);
    this.keyless.count();
    const latestVersion = await this.unlicensed.record({ urlKey: addressKey(url), url: withoutSecrets(url), version });
    return {
      license: { status: 'unlicensed', expiresAt: null },
      latestVersion,
      order: null,
      checkInAfterSeconds: Math.ceil(regularWait(Math.random(), now) / SECOND),
      serverTime: new Date(now).toISOString(),
    };
  }

  async report(key: string, report: Report): Promise<ReportReply> {
    this.keyed.check(this.clock.now(), key);
    const lowerCase = report.orderId.toLowerCase();
    const orderId = isId(lowerCase) ? lowerCase : undefined;
    const { answer } = await this.admission.submit({ type: 'report', keyHash: hashKey(key), orderId, report });
    if (answer === 'unknown-key') throw wrongKey();
    this.keyed.count(key);
    if (answer === 'unknown-order') throw new NotFoundError('This install has no order with that orderId.');
    return answer!;
  }

  private reply(caller: Caller, expectedAt: number | null): CheckInReply {
    const { id, now, licenseExpiresAt, latestVersion, order, readyAt } = caller;
    let wait = regularWait(phaseOf(id), now);
    if (caller.polls) wait = expectedAt === null ? waitUntilReady(readyAt, phaseOf(id), now) : expectedAt - now;
    return {
      license: {
        status: licenseStatus(caller, this.options.licenseGrace, now),
        expiresAt: licenseExpiresAt === null ? null : new Date(licenseExpiresAt).toISOString(),
      },
      latestVersion,
      order: order && onTheWire(order),
      checkInAfterSeconds: Math.ceil(wait / SECOND),
      serverTime: new Date(now).toISOString(),
    };
  }
}

/** Whether the check-in tells the head nothing new, and the install is not due anything. */
function isRoutine(caller: Caller, { version, accepts }: CheckIn): boolean {
  const { isClone, isWaiting, readyAt, now, order } = caller;
  if (isClone || version !== caller.version || accepts?.join() !== caller.accepts?.join()) return false;
  return order ? !caller.polls : !isWaiting && (readyAt === null || readyAt > now);
}

function onTheWire({ id, kind, version, url, sha256, backupFirst }: OpenOrder): Order {
  if (kind === 'backup') return { id, kind };
  return { id, kind, version: version!, url: url ?? undefined, sha256: sha256 ?? undefined, backupFirst };
}
