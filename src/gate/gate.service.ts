import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import { Inject, Injectable, Logger } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { LAZY_CRON_OPTIONS } from '../common/options.token.js';
import { errorMessage } from '../common/text.js';
import { requestUrl } from '../http/exchange.js';
import { Lifecycle } from '../scheduler/lifecycle.service.js';
import { SchedulerEvents } from '../scheduler/scheduler-events.service.js';
import { Traffic } from '../scheduler/triggers/traffic.service.js';
import type { GateOptions } from './gate.options.js';
import { PathRules } from './path-rules.service.js';

/** Ticks the scheduler after a response has gone out, when something is due and the path allows it. */
@Injectable()
export class Gate {
  private readonly waitUntil: ((work: Promise<unknown>) => unknown) | undefined;
  /** One function for every response, so that a request allocates nothing. */
  private readonly onClose: (this: ServerResponse) => void;
  private open = false;

  constructor(
    @Inject(LAZY_CRON_OPTIONS) { gate }: GateOptions,
    private readonly traffic: Traffic,
    private readonly rules: PathRules,
    lifecycle: Lifecycle,
    events: SchedulerEvents,
    http: HttpAdapterHost,
  ) {
    this.waitUntil = gate ? gate.waitUntil : undefined;
    const afterResponse = (response: ServerResponse) => this.afterResponse(response);
    this.onClose = function () {
      void afterResponse(this);
    };
    events.once('started', () => {
      this.open = !lifecycle.isDormant;
      const server = http.httpAdapter?.getHttpServer() as Server | undefined;
      if (gate && gate.via === 'server') server?.on('request', (_: IncomingMessage, response) => this.watch(response));
    });
  }

  /** Judges at the end of the response, so that work which the request itself stored is seen. */
  watch(response: ServerResponse): void {
    if (!this.open) return;
    if (!this.waitUntil) return void response.on('close', this.onClose);
    try {
      this.waitUntil(new Promise((resolve) => response.on('close', () => resolve(this.afterResponse(response)))));
    } catch (error) {
      Logger.warn(`gate.waitUntil failed: ${errorMessage(error)}`, 'LazyCron');
    }
  }

  private afterResponse(response: ServerResponse): Promise<unknown> | undefined {
    return this.traffic.isDue() && this.rules.ticks(requestUrl(response.req)) ? this.traffic.tick() : undefined;
  }
}
