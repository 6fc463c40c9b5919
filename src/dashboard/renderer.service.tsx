import { STATUS_CODES } from 'node:http';
import { HttpStatus, Inject, Injectable } from '@nestjs/common';
import type { VNode } from 'preact';
import { render } from 'preact-render-to-string';
import { Admin, OPERATIONS } from '../admin/api/admin.service.js';
import { fieldOf, fromText } from '../admin/api/input-schema.js';
import { DASHBOARD_OPTIONS } from '../admin/auth/access.options.js';
import type { Caller } from '../admin/auth/caller.js';
import { Sessions } from '../admin/auth/sessions.service.js';
import { Clock } from '../common/clock.js';
import { errorMessage } from '../common/text.js';
import type { AnyResponse } from '../http/exchange.js';
import { statusOf } from '../http/problem.filter.js';
import { Responder } from '../http/responder.service.js';
import type { HeartbeatStatus } from '../scheduler/heartbeat.service.js';
import { OutageLog } from '../scheduler/outage-log.service.js';
import { Settings } from '../settings/settings.service.js';
import type { DashboardSettings } from './dashboard.options.js';
import type { Page, PageContent, Visit } from './pages/page.js';
import { PAGES } from './pages/pages.js';
import { Empty } from './ui/basics.js';
import { Layout } from './ui/layout.js';
import { SignIn } from './ui/sign-in.js';
import { ViewContext } from './ui/view.js';

const PAGE_HEADERS = {
  'Content-Type': 'text/html; charset=utf-8',
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'same-origin',
};

/** Turns a page into a response. */
@Injectable()
export class Renderer {
  constructor(
    @Inject(DASHBOARD_OPTIONS) private readonly options: DashboardSettings,
    private readonly admin: Admin,
    private readonly sessions: Sessions,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly outage: OutageLog,
    private readonly responder: Responder,
  ) {}

  async page(response: AnyResponse, page: Page, caller: Caller, query: URLSearchParams): Promise<void> {
    const visit: Visit = {
      query,
      ask: (name, input) => this.admin.perform(caller, name, input ?? {}),
      inputFor: (name) => {
        const known = [...query].filter(([field, text]) => text.trim() !== '' && fieldOf(OPERATIONS[name], field));
        return fromText(OPERATIONS[name], known) as never;
      },
    };
    let status: number = HttpStatus.OK;
    let heartbeat: HeartbeatStatus | undefined;
    let content: PageContent;
    try {
      heartbeat = await visit.ask('getHeartbeat');
      content = await page.load(visit);
    } catch (error) {
      const known = statusOf(error);
      if (!known) this.outage.failed(error);
      status = known ?? HttpStatus.SERVICE_UNAVAILABLE;
      const detail = known ? errorMessage(error) : "The database did not answer. The server's log has the cause.";
      content = { title: STATUS_CODES[status]!, body: <Empty title="This page cannot be shown">{detail}</Empty> };
    }
    const view = { caller, query, path: page.path, now: this.clock.now(), timeZone: this.settings.timeZone };
    const menu = PAGES.filter(({ section }) => section === 'Scheduler' || this.admin.hasFleet);
    const maintenance = this.settings.stored.maintenance ?? false;
    this.send(
      response,
      status,
      <ViewContext.Provider value={view}>
        <Layout {...{ page, content, menu, heartbeat, maintenance }} options={this.options} />
      </ViewContext.Provider>,
    );
  }

  /** The form stands at the address that was asked for, so signing in needs no redirect. */
  stranger(response: AnyResponse): void {
    this.send(
      response,
      HttpStatus.UNAUTHORIZED,
      <SignIn title={this.options.title} byPassword={this.sessions.offered} />,
    );
  }

  redirect(response: AnyResponse, location: string): void {
    this.responder.send(response, HttpStatus.FOUND, '', { Location: location });
  }

  private send(response: AnyResponse, status: number, document: VNode): void {
    this.responder.send(response, status, `<!doctype html>${render(document)}`, PAGE_HEADERS);
  }
}
