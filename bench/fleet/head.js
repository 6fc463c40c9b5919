import { once } from 'node:events';
import { createServer } from 'node:http';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Pool } from 'undici';
import { Fleet, FleetModule } from '../../dist/src/fleet/index.js';
import { LazyCron, LazyCronModule } from '../../dist/src/index.js';
import { range, sql, timed } from '../measure.js';

export const CHECK_IN = '/fleet/v1/membership/check';

/** A listening Nest app. */
export async function listen(module, adapter = 'Express') {
  const adapters = adapter === 'Fastify' ? [new FastifyAdapter()] : [];
  const app = await NestFactory.create({ module: class {}, ...module }, ...adapters, { logger: ['error'] });
  await app.listen(0, '127.0.0.1');
  return app;
}

/** One loopback server that stands in for `count` installs. Set `onNudge` and `onProbe` to script them. */
export async function startSites(count, describe = () => ({})) {
  const server = createServer((request, response) => {
    const install = sites.installs[Number(request.url.split('/')[1])];
    sites[request.method === 'POST' ? 'onNudge' : 'onProbe'](install, response);
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
  const sites = {
    onNudge: (_install, response) => response.end(),
    onProbe: (_install, response) => response.end(),
    installs: range(count).map((index) => ({
      name: `Site ${(index * 7919) % count}`,
      url: `http://127.0.0.1:${server.address().port}/${index}`,
      version: '1.0.0',
      ...describe(index),
    })),
  };
  return sites;
}

/** What an install sends to the head at `origin`. */
export function messagesTo(origin) {
  const client = new Pool(origin);
  async function send(path, { key }, message) {
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${key}` };
    const { statusCode, body } = await client.request({ method: 'POST', path, headers, body: JSON.stringify(message) });
    if (statusCode !== 200) throw new Error(await body.text());
    return body.json();
  }
  return {
    checkIn: (install) => send(CHECK_IN, install, { version: install.version, url: install.url }),
    report: (install, orderId, status) => send('/fleet/v1/health-report', install, { orderId, status }),
  };
}

/** A head with the sites enrolled. Each install gains its `id` and `key`. */
export async function startHead(servers, { installs }, { adapter, imports = [], ...options } = {}) {
  const app = await listen(
    {
      imports: [
        // No timer, so that only what a scenario asks for runs.
        LazyCronModule.forRoot({ database: { url: servers.databaseUrl }, mode: 'cron', resident: false }),
        FleetModule.forRoot({ allowAddresses: ['127.0.0.1'], alerts: { hook() {} }, ...options }),
        ...imports,
      ],
    },
    adapter,
  );
  const fleet = app.get(Fleet);
  let enrolled;
  const enrollMs = await timed(async () => (enrolled = await fleet.enrollMany(installs)));
  installs.forEach((install, index) => Object.assign(install, enrolled[index], { index }));
  await sql(servers, 'VACUUM ANALYZE');
  const origin = await app.getUrl();
  return {
    ...messagesTo(origin),
    origin,
    fleet,
    enrollMs,
    cron: app.get(LazyCron),
    publish: () => fleet.publishRelease({ version: '1.1.0', critical: true }),
  };
}
