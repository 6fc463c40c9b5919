import type { IncomingHttpHeaders } from 'node:http';
import { Inject, Injectable, Logger, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { type FleetClientOptions, isEnabled } from '../client/client.options.js';
import { FleetClient } from '../client/fleet-client.js';
import { SECOND } from '../common/duration.js';
import { processRole } from '../common/process-role.js';
import type { License } from '../protocol/messages.js';

export interface FleetMemberOptions extends FleetClientOptions {}

export const MEMBER_OPTIONS = Symbol('MEMBER_OPTIONS');

/** An app that serves through a server of its own never calls `listen()`. */
const LISTEN_PATIENCE = 10 * SECOND;

/** This install's side of the fleet. */
@Injectable()
export class FleetMember implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly logger = new Logger('FleetMember');
  private readonly client?: FleetClient;
  private timer?: NodeJS.Timeout;

  constructor(
    @Inject(MEMBER_OPTIONS) private readonly options: FleetMemberOptions,
    private readonly http: HttpAdapterHost,
  ) {
    // When it is off its options go unchecked, since a test suite seldom has the head's address.
    if (isEnabled(options)) this.client = new FleetClient(options, this.logger);
  }

  /** The head's last answer, kept while the head is down and over restarts. `undefined` before the first. */
  get license(): License | undefined {
    return this.client?.license;
  }

  /** The newest release, as of the last check-in. */
  get latestVersion(): string | undefined {
    return this.client?.latestVersion;
  }

  /** Checks in as soon as the rate limit allows, for a button such as "Check for updates". */
  checkInSoon(): void {
    this.client?.checkInSoon();
  }

  /** Whether these are the headers of a genuine nudge, which then causes a check-in. */
  handleNudge(headers: IncomingHttpHeaders): boolean {
    return this.client?.handleNudge(headers) ?? false;
  }

  onApplicationBootstrap(): void {
    const { client, options, http } = this;
    if (processRole() !== 'app' || options.enabled === false) return;
    if (!client) return this.staysOff('NODE_ENV is "test"');
    if (!http.httpAdapter) return options.enabled ? client.start() : this.staysOff('this process has no HTTP server');
    // A health check after a restart is likely to call the app itself.
    http.listen$.subscribe(() => client.start());
    this.timer = setTimeout(() => client.start(), LISTEN_PATIENCE).unref();
  }

  async onModuleDestroy(): Promise<void> {
    clearTimeout(this.timer);
    await this.client?.stop();
  }

  private staysOff(reason: string): void {
    this.logger.log(`Not checking in, because ${reason}. To check in all the same, set enabled: true.`);
  }
}
