import { join } from 'node:path';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import { FleetClient } from 'nestjs-lazy-cron/client';
import { FleetMember, FleetMemberModule } from 'nestjs-lazy-cron/member';
import { onTestFinished } from 'vitest';
import { generateKey, hashKey } from '../../src/protocol/keys.js';
import { signNudge } from '../../src/protocol/signing.js';
import { tempFolder } from '../support/database.js';
import { startHttp } from '../support/http.js';

export const UPDATE = { id: 'order-1', kind: 'update', version: '2.0.0' };
export const BACKUP = { id: 'order-2', kind: 'backup' };

/** A head whose answers the test sets, for what a real one does only after a long time or a fault. */
export async function startScriptedHead(script = {}) {
  const head: any = {
    key: generateKey(),
    order: null,
    license: { status: 'active', expiresAt: null },
    open: true,
    expiresInSeconds: 600,
    clockAhead: 0,
    /** `(message, response)`; a true result means that it has answered. */
    intercept: undefined,
    /** `check-in`, `enroll`, or a report's status, in order. */
    calls: [],
    checkIns: [],
    reports: [],
    outcome: () => head.reports.find(({ status }) => status !== 'running'),
    nudge: () => signNudge([hashKey(head.key)], Date.now() + head.clockAhead),
    ...script,
  };
  const { url, requests } = await startHttp(async (request, response) => {
    const message = JSON.parse(request.body);
    head.calls.push(message.status ?? (message.token ? 'enroll' : 'check-in'));
    if (await head.intercept?.(message, response)) return;
    const answer = (body) => response.end(JSON.stringify(body));
    if (message.token) return answer({ id: '1', key: head.key });
    if (message.status) {
      head.reports.push(message);
      if (message.status !== 'running' && message.orderId === head.order?.id) head.order = null;
      return answer({ open: head.open && message.status === 'running', expiresInSeconds: head.expiresInSeconds });
    }
    head.checkIns.push(message);
    const serverTime = new Date(Date.now() + head.clockAhead);
    answer({
      license: head.license,
      latestVersion: '2.0.0',
      order: head.order,
      checkInAfterSeconds: 21_600,
      serverTime,
    });
  });
  const stateFile = join(tempFolder(), 'state.json');
  const options = { headUrl: url, key: head.key, url: 'https://shop.example', version: '1.0.0', stateFile };
  return Object.assign(head, { requests, options });
}

export const problem = (response, status, detail = 'No.') =>
  response.writeHead(status).end(JSON.stringify({ type: 'about:blank', title: 'No', status, detail }));

export function startClient(head, options = {}) {
  const logs: string[] = [];
  const record = (line) => void logs.push(line);
  const client = new FleetClient({ ...head.options, ...options }, { log: record, warn: record });
  onTestFinished(() => client.stop());
  client.start();
  return Object.assign(client, { logs });
}

/** A Nest app with nothing but the member module. `adapter: null` gives it no HTTP server. */
export async function startMemberApp(options, { adapter = 'express', port = 0, configure }: any = {}) {
  const module = await Test.createTestingModule({ imports: [FleetMemberModule.forRoot(options)] })
    .setLogger({ log() {}, warn() {}, error() {} })
    .compile();
  const http = adapter && (adapter === 'fastify' ? new FastifyAdapter() : new ExpressAdapter());
  const app: any = http ? module.createNestApplication(http, { forceCloseConnections: true }) : module;
  onTestFinished(() => app.close());
  configure?.(app);
  await (http ? app.listen(port, '127.0.0.1') : app.init());
  return { app, member: app.get(FleetMember) as FleetMember, url: http && (await app.getUrl()) };
}
