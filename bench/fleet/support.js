import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { NestFactory } from '@nestjs/core';
import pg from 'pg';
import { Pool } from 'undici';
import { Fleet, FleetModule } from '../../dist/src/fleet/index.js';
import { LazyCron, LazyCronModule } from '../../dist/src/index.js';

const url = process.env.DATABASE_URL;
if (!url)
  throw new Error('Set DATABASE_URL to a PostgreSQL server. Each scenario makes, and drops, a schema of its own.');

/** A head with `count` installs, which one loopback server stands in for. `describe(index)` adds to their settings. */
export async function startFleet(count, options = {}, describe = () => ({})) {
  const schema = `bench_${randomBytes(4).toString('hex')}`;
  const imports = [
    // No timer, so that only what a scenario asks for runs.
    LazyCronModule.forRoot({ database: { url }, schema, mode: 'cron', resident: false }),
    FleetModule.forRoot({ allowAddresses: ['127.0.0.1'], ...options }),
  ];
  const app = await NestFactory.create(
    { module: class {}, imports },
    { logger: ['error'], forceCloseConnections: true },
  );
  await app.listen(0, '127.0.0.1');
  const client = new Pool(await app.getUrl());
  const database = new pg.Client(url);
  await database.connect();

  const site = createServer((request, response) => {
    const install = bench.installs[Number(request.url.split('/')[1])];
    bench[request.method === 'POST' ? 'onNudge' : 'onProbe'](install, response);
  });
  await once(site.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');

  async function send(path, { key }, message) {
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${key}` };
    const { statusCode, body } = await client.request({ method: 'POST', path, headers, body: JSON.stringify(message) });
    if (statusCode !== 200) throw new Error(await body.text());
    return body.json();
  }

  const bench = {
    fleet: app.get(Fleet),
    cron: app.get(LazyCron),
    onNudge: (_install, response) => response.end(),
    onProbe: (_install, response) => response.end(),
    checkIn: (install) => send('/fleet/v1/membership/check', install, { version: install.version, url: install.url }),
    report: (install, orderId, status) => send('/fleet/v1/health-report', install, { orderId, status }),
    sql: (text) => database.query(text.replaceAll('$schema', schema)),
    async [Symbol.asyncDispose]() {
      await client.destroy();
      await app.close();
      site.close().closeAllConnections();
      await bench.sql('DROP SCHEMA $schema CASCADE');
      await database.end();
    },
  };
  const given = Array.from({ length: count }, (_, index) => ({
    name: `Site ${(index * 7919) % count}`,
    url: `http://127.0.0.1:${site.address().port}/${index}`,
    version: '1.0.0',
    ...describe(index),
  }));
  const [enrolled, ms] = await timed(() => bench.fleet.enrollMany(given));
  await bench.sql('VACUUM ANALYZE $schema.member_installs, $schema.member_contacts, $schema.member_keys');
  return Object.assign(bench, {
    enrollMs: ms,
    installs: given.map((each, index) => ({ ...each, ...enrolled[index], index })),
  });
}

export async function timed(work) {
  const start = performance.now();
  return [await work(), performance.now() - start];
}

export function quantile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
}

/** Has each install finish as soon as it is nudged, one after another. Resolves with the times from a report to the next nudge. */
export async function relay(bench, version, isDone) {
  let nudged = Promise.withResolvers();
  bench.onNudge = (install, response) => {
    nudged.resolve([install, performance.now()]);
    response.end();
  };
  const [, publishMs] = await timed(() => bench.fleet.publishRelease({ version, critical: true }));
  const times = [];
  let [install] = await nudged.promise;
  while (!isDone(times.length)) {
    const { order } = await bench.checkIn(install);
    nudged = Promise.withResolvers();
    const sentAt = performance.now();
    const [, [next, nudgedAt]] = await Promise.all([bench.report(install, order.id, 'succeeded'), nudged.promise]);
    times.push(nudgedAt - sentAt);
    install = next;
  }
  return { times, publishMs };
}
