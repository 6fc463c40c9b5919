import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { check } from '../common/check.js';
import { formatDuration, SECOND } from '../common/duration.js';
import { errorMessage, oneLine } from '../common/text.js';
import { generateKey } from '../protocol/keys.js';
import { factsField, type License, type Order, ORDER_KINDS, versionField } from '../protocol/messages.js';
import { verifyNudge } from '../protocol/signing.js';
import { type ClientLogger, clientOptionsSchema, type FleetClientOptions, isEnabled } from './client.options.js';
import { ContactTimer } from './contact-timer.js';
import { HeadApi, HeadError } from './head-api.js';
import { OrderDesk } from './order-desk.js';
import type { Install } from './order-run.js';
import { StateFile } from './state-file.js';
import { retryWait, toldWait } from './timing.policy.js';

/** How often to look whether a replica that shares the state file has ended or left its order. */
const WATCH_REPLICA = 15 * SECOND;

/** A member of a fleet, for any Node program. It checks in, carries out orders with your handlers, and reports. */
export class FleetClient {
  /** The head's last answer, kept while the head is down and over restarts. `undefined` before the first. */
  license: License | undefined;
  latestVersion: string | undefined;

  private readonly install: Install;
  private readonly desk: OrderDesk;
  private readonly timer = new ContactTimer(() => this.contact());
  private readonly stopping = new AbortController();
  private started = false;
  private failures = 0;
  private nudges = 0;
  private nudgesAtLastCheckIn = 0;
  private headClock?: { overWall: number; overElapsed: number };

  constructor(
    given: FleetClientOptions,
    private readonly logger: ClientLogger = console,
  ) {
    const options = check('Fleet member', clientOptionsSchema, given);
    const {
      headUrl,
      url,
      stateFile = `.fleet-member/${hash('sha256', `${headUrl} ${url}`).slice(0, 16)}.json`,
    } = options;
    const state = new StateFile(resolve(stateFile), logger);
    const { key, license } = state.read();
    let { version } = options;
    this.license = license;
    this.install = {
      options,
      state,
      api: new HeadApi(headUrl, options.key ?? key),
      stopping: this.stopping.signal,
      version: async () => (typeof version === 'string' ? version : check('version()', versionField, await version())),
      switchedTo: (next) => void (typeof version === 'string' && (version = next)),
    };
    this.desk = new OrderDesk(this.install, logger);
  }

  /** Checks in now, and from then on as the head says. Call it once the app is ready for its `healthCheck`. */
  start(): void {
    if (this.started || !isEnabled(this.install.options)) return;
    this.started = true;
    this.timer.within(0);
  }

  /** Stops checking in, and aborts the signal of an order in progress. The next process ends that order. */
  async stop(): Promise<void> {
    this.timer.stop();
    this.stopping.abort(new Error('The app is shutting down.'));
    await this.desk.stop();
  }

  /** Checks in as soon as the rate limit allows, for a button such as "Check for updates". */
  checkInSoon(): void {
    if (this.started) this.timer.soon();
  }

  /** Takes the headers of a POST to the nudge route. Answer 2xx if it returns `true`, else 401. */
  handleNudge(headers: IncomingHttpHeaders | Headers): boolean {
    const { key } = this.install.api;
    const plain = headers instanceof Headers ? Object.fromEntries(headers) : headers;
    // Since the last answer, the wall clock may have been set, or the machine may have slept. Either clock will do.
    const clock = this.headClock;
    const headNow = clock ? [Date.now() + clock.overWall, performance.now() + clock.overElapsed] : [undefined];
    if (!key || !headNow.some((now) => verifyNudge(key, plain, now))) return false;
    this.nudges++;
    this.checkInSoon();
    return true;
  }

  private async contact(): Promise<void> {
    try {
      await this.enroll();
      if (await this.desk.settle()) this.timer.within(WATCH_REPLICA);
      await this.checkIn();
      if (this.failures > 0) this.logger.log('The fleet head answers again.');
      this.failures = 0;
    } catch (error) {
      this.retryLater(error);
    }
  }

  private async enroll(): Promise<void> {
    const { api, state, options } = this.install;
    if (api.key || !options.enroll?.token || (api.key = state.read().key)) return;
    // Kept first: if the answer is lost, only this key shows that the enrolment was ours.
    const { proposedKey = generateKey() } = state.read();
    state.write({ proposedKey });
    const enrollment = { ...options.enroll, token: options.enroll.token, url: options.url, key: proposedKey };
    const { key } = await api.enroll(enrollment, this.stopping.signal);
    api.key = key;
    state.tryWrite({ key, proposedKey: undefined });
    this.logger.log(`Enrolled with the fleet head. The key is kept in ${state.path}.`);
  }

  private async checkIn(): Promise<void> {
    const { api, options, stopping } = this.install;
    const wasNudged = this.nudges > this.nudgesAtLastCheckIn;
    this.nudgesAtLastCheckIn = this.nudges;
    const accepts = ORDER_KINDS.filter((kind) => options[kind]);
    const body = { version: await this.install.version(), url: options.url, accepts, facts: await this.facts() };
    const reply = await api.checkIn(body, stopping);

    const headNow = Date.parse(reply.serverTime);
    this.headClock = { overWall: headNow - Date.now(), overElapsed: headNow - performance.now() };
    this.latestVersion = reply.latestVersion ?? undefined;
    this.setLicense(reply.license);
    this.timer.within(toldWait(reply.checkInAfterSeconds));
    if (reply.order) await this.take(reply.order, wasNudged);
  }

  private async take(order: Order, wasNudged: boolean): Promise<void> {
    const nudgesBefore = this.nudgesAtLastCheckIn;
    const taken = await this.desk.take(order);
    taken?.ended
      .then(async () => {
        await this.desk.sendReport();
        // A next order needs a check-in if this install is never nudged, or was nudged while it was busy.
        if (!wasNudged || this.nudgesAtLastCheckIn > nudgesBefore) this.timer.soon();
      })
      .catch((error: unknown) => this.retryLater(error));
  }

  /** Facts are a courtesy, so faulty ones do not cut the install off from its orders. */
  private async facts() {
    const { facts } = this.install.options;
    try {
      return typeof facts === 'function' ? check('facts()', factsField, await facts()) : facts;
    } catch (error) {
      this.logger.warn(`Checking in without facts: ${oneLine(errorMessage(error))}`);
      return undefined;
    }
  }

  private setLicense(license: License): void {
    if (isDeepStrictEqual(license, this.license)) return;
    this.license = license;
    this.install.state.tryWrite({ license });
    this.logger.log(`The licence is ${license.status}.`);
    Promise.try(() => this.install.options.onLicense?.(license)).catch((error: unknown) =>
      this.logger.warn(`onLicense failed: ${oneLine(errorMessage(error))}`),
    );
  }

  private retryLater(error: unknown): void {
    if (this.stopping.signal.aborted) return;
    const answer = error instanceof HeadError ? error : undefined;
    if (answer?.refusal === 401) this.setLicense({ status: 'unlicensed', expiresAt: null });
    const wait = retryWait(++this.failures, answer?.retryAfter);
    this.logger.warn(
      `Contact with the fleet head failed, and is tried again in ${formatDuration(wait, 1)}: ${errorMessage(error)}`,
    );
    this.timer.within(wait);
  }
}
