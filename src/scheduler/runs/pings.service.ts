import { randomUUID } from 'node:crypto';
import { Injectable, Logger } from '@nestjs/common';
import { SECOND } from '../../common/duration.js';
import { errorMessage } from '../../common/text.js';
import { requestOk } from '../../outbound/request.js';
import type { ActiveRun } from '../../tasks/active-run.js';
import { FAILURES } from '../../tasks/task-run.js';
import type { Task } from '../../tasks/task.js';
import { RunHooks, type RunHookSet } from './run-hooks.service.js';

const TIMEOUT = 4 * SECOND;

type PingUrls = Exclude<NonNullable<Task['ping']>, string>;

/** Tells an outside monitor of each run. A ping has no body, so no output or error leaves through it. */
@Injectable()
export class Pings {
  private readonly logger = new Logger('LazyCron');

  constructor(hooks: RunHooks) {
    hooks.add(({ name, ping }) => (ping ? this.hooksFor(name, ping) : undefined));
  }

  private hooksFor(name: string, ping: string | PingUrls): RunHookSet {
    const started = new WeakMap<ActiveRun, { urls: PingUrls; sent: Promise<void> }>();
    const urlsForRun = () => (typeof ping === 'string' ? checkUrls(ping) : ping);
    return {
      // The run does not wait for it; only the closing ping does, so that the two arrive in order.
      before: (run) => {
        const urls = urlsForRun();
        started.set(run, { urls, sent: this.send(name, urls.before) });
      },
      after: async ({ outcome }, _provider, run) => {
        const { urls = urlsForRun(), sent } = started.get(run) ?? {};
        await sent;
        const verdict = outcome === 'succeeded' ? urls.onSuccess : FAILURES.includes(outcome) && urls.onFailure;
        await Promise.all([this.send(name, verdict), this.send(name, urls.after)]);
      },
    };
  }

  private async send(name: string, url: string | undefined | false): Promise<void> {
    if (!url) return;
    await requestOk(url, { timeout: TIMEOUT }).catch((error) => {
      this.logger.warn(`Task "${name}": a ping failed: ${errorMessage(error)}`);
    });
  }
}

/** `rid` lets the monitor pair a start with its end when runs overlap. */
function checkUrls(check: string): PingUrls {
  const id = randomUUID();
  const withSuffix = (suffix: string) => {
    const url = new URL(check);
    url.pathname = url.pathname.replace(/\/*$/, suffix);
    url.searchParams.set('rid', id);
    return url.href;
  };
  return { before: withSuffix('/start'), onSuccess: withSuffix(''), onFailure: withSuffix('/fail') };
}
