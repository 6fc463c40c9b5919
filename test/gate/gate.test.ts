import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { Agent, get } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Controller, Get, Res, UseInterceptors } from '@nestjs/common';
import * as fc from 'fast-check';
import { LazyCron, LazyCronInterceptor } from 'nestjs-lazy-cron';
import { describe, expect, onTestFinished, test } from 'vitest';
import { PathRules } from '../../src/gate/path-rules.service.js';
import { Settings } from '../../src/settings/settings.service.js';
import { ADAPTERS, startApp } from '../support/app.js';
import { freshStorage, noServer, serverUrl } from '../support/database.js';
import { startProxy } from '../support/proxy.js';

const BIG = 'x'.repeat(32 * 1024 * 1024);
const requestContext = new AsyncLocalStorage();

@Controller()
class Pages {
  constructor(private readonly cron: LazyCron) {}
  @Get(['', 'page', 'hooks/stripe'])
  page() {
    requestContext.enterWith('a user');
    return 'ok';
  }
  @Get('big')
  big() {
    return BIG;
  }
  @Get('chosen')
  @UseInterceptors(LazyCronInterceptor)
  chosen() {
    return 'ok';
  }
  @Get('deferring.png')
  deferring(@Res({ passthrough: true }) response) {
    this.cron.deferRunIfDue(response);
    return 'ok';
  }
  @Get('order')
  order() {
    requestContext.enterWith('a user');
    return this.cron.dispatch('job', 'from the request');
  }
}

async function start(adapter, options = {}, setup = {}) {
  const runs: any[] = [];
  const handler = ({ trigger, payload }) => runs.push({ trigger, payload, context: requestContext.getStore() });
  const tasks = [[{ name: 'job', every: '1h' }, handler]];
  const app = await startApp({
    adapter,
    options: { resident: false, ...options },
    controllers: [Pages],
    tasks,
    ...setup,
  });
  const visit = async (...paths) => {
    for (const path of paths) await (await fetch(app.url + path)).text();
  };
  const runsAfter = async (...paths) => {
    await visit(...paths);
    await sleep(150);
    return runs.length;
  };
  return { ...app, runs, visit, runsAfter };
}

describe.each(ADAPTERS)('on %s', (adapter) => {
  test("a request starts what is due, outside the request's context; /, static files and our routes do not", async () => {
    const { runs, visit, runsAfter } = await start(adapter, { gate: { exclude: ['/hooks/**'] } });
    expect(await runsAfter('/', '/?utm=1', '/app.CSS', '/img/a.png?v=2', '/lazy-cron/health', '/hooks/stripe')).toBe(0);
    await visit('/page');
    await expect.poll(() => runs).toEqual([{ trigger: 'request', payload: undefined, context: undefined }]);
    await visit('/order');
    await expect.poll(() => runs[1]).toMatchObject({ payload: 'from the request', context: undefined });
  });

  test('a 404 ticks too', async () => {
    const { runs, visit } = await start(adapter);
    await visit('/missing');
    await expect.poll(() => runs).toHaveLength(1);
  });

  test('a slow reader has its whole response before a task starts', async () => {
    const { runs, url } = await start(adapter);
    const [response] = await once(get(`${url}/big`), 'response');
    await sleep(300);
    expect(runs).toEqual([]);
    expect((await text(response)).length).toBe(BIG.length);
    await expect.poll(() => runs).toHaveLength(1);
  });

  test('with gate: false, the interceptor and deferRunIfDue still tick', async () => {
    for (const path of ['/chosen', '/deferring.png']) {
      const { runs, visit, runsAfter } = await start(adapter, { gate: false });
      expect(await runsAfter('/page')).toBe(0);
      await visit(path);
      await expect.poll(() => runs).toHaveLength(1);
    }
  });

  test('via the interceptor, every route ticks, and waitUntil gets the whole pass', async () => {
    const waits: unknown[] = [];
    const { visit, outcomes, runsAfter } = await start(adapter, {
      gate: { via: 'interceptor', waitUntil: (work) => waits.push(work) },
    });
    expect(await runsAfter('/missing')).toBe(0);
    await visit('/page');
    await waits[0];
    expect(await outcomes('job')).toEqual(['succeeded']);
  });
});

test('in cron mode requests and deferTaskNow only mark due; in disabled mode run() starts nothing either', async () => {
  const { cron, runsAfter } = await start('express');
  await cron.setMode('cron');
  await cron.deferTaskNow('job');
  expect(await runsAfter('/page')).toBe(0);
  await cron.setMode('disabled');
  expect(await cron.run()).toEqual({ ran: [], failed: [], remaining: [], queued: [], runs: [] });
  await cron.setMode('cron');
  expect((await cron.run()).ran).toEqual(['job']);
});

test('a task that comes due after the last read is started by the next request', async () => {
  const { cron, runs, visit } = await start('express');
  await cron.run();
  await cron.dispatch('job', 'later', { delay: '300ms' });
  await visit('/page');
  await sleep(400);
  await visit('/page');
  await expect.poll(() => runs).toHaveLength(2);
});

test.skipIf(noServer)(
  'S28: 10,000 requests, with nothing due but a task that minHour holds, send no query',
  async () => {
    const proxy = await startProxy(serverUrl);
    const offset = 12 - new Date().getUTCHours();
    const timeZone = `${offset < 0 ? '-' : '+'}${String(Math.abs(offset)).padStart(2, '0')}:00`;
    const { url, cron, close } = await start(
      'fastify',
      { ...freshStorage(), database: { url: proxy.url }, timeZone },
      { tasks: [[{ name: 'evening', every: '1d', minHour: 20 }], [{ name: 'yearly', cron: '@yearly' }]] },
    );
    onTestFinished(() => close().then(proxy.close));
    await cron.run();
    await sleep(300);
    const before = proxy.statements;
    const agent = new Agent({ keepAlive: true });
    const client = async () => {
      for (let request = 0; request < 500; request++)
        await text((await once(get(`${url}/page`, { agent }), 'response'))[0]);
    };
    await Promise.all(Array.from({ length: 20 }, client));
    expect(proxy.statements).toBe(before);
  },
);

describe('path rules', () => {
  test('follow the global prefix; the stored list adds, and only include takes away', async () => {
    const gate = { exclude: ['hooks/*', '*.csv'], include: ['/', '/feed.xml'] };
    const { app } = await start('express', { gate }, { configure: (nest) => nest.setGlobalPrefix('api') });
    await app.get(Settings).set('excludedPaths', ['/api/admin/**', '!/lazy-cron/**']);
    const paths = [
      '/api',
      '/api/feed.xml',
      '/api/users',
      '/apiary/hooks/a',
      '/api/hooks/a/',
      '/api/admin',
      '/a/b.csv',
      '/api/lazy-cron/health',
    ];
    expect(paths.filter((path) => app.get(PathRules).ticks(path))).toEqual(paths.slice(0, 4));
  });

  test('do not depend on the query, letter case or extra slashes', async () => {
    const rules = (await start('express', { gate: { exclude: ['/a/**'] } })).app.get(PathRules);
    const segments = fc.array(fc.constantFrom('a', 'b', 'x.js', 'lazy-cron', '.well-known', '%2F', '(', '*'), {
      maxLength: 4,
    });
    const property = fc.property(segments, fc.string(), (parts, query) => {
      const expected = !(parts.length === 0 || ['a', 'lazy-cron'].includes(parts[0]) || parts.at(-1) === 'x.js');
      expect([rules.ticks(`/${parts.join('/')}`), rules.ticks(`/${parts.join('//').toUpperCase()}/?${query}`)]).toEqual(
        [expected, expected],
      );
    });
    void fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
