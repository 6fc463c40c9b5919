import { describe, expect, test } from 'vitest';
import { ADAPTERS, startApp } from '../support/app.js';
import { makeStrict, Public } from '../support/strict-app.js';

const secret = 'a-long-enough-secret';
const headers = { authorization: `Bearer ${secret}` };
const tasks = [[{ name: 'job', every: '1h' }]];

describe.each(ADAPTERS)('on %s', (adapter) => {
  test('the tick endpoint is off until it has a secret', async () => {
    const { url } = await startApp({ adapter, options: { mode: 'cron' }, tasks });
    const response = await fetch(`${url}/lazy-cron/tick`, { method: 'POST', headers });
    expect([response.status, (await response.json()).detail]).toEqual([
      404,
      expect.stringContaining('tick: { secret }'),
    ]);
  });

  test('S29: under a prefix, versioning, a guard, a pipe, a filter and a wrapper, our routes keep their format', async () => {
    const options = { mode: 'cron', tick: { secret }, controllerDecorators: [Public()] };
    const { url, outcomes } = await startApp({ adapter, options, tasks, configure: makeStrict });
    const refused = await fetch(`${url}/api/lazy-cron/tick`, { headers: { authorization: 'Bearer wrong' } });
    expect([refused.status, refused.headers.get('content-type'), (await refused.json()).title]).toEqual([
      401,
      expect.stringContaining('application/problem+json'),
      'Unauthorized',
    ]);
    expect(await outcomes('job')).toEqual([]);

    const tick = async (method) => (await fetch(`${url}/api/lazy-cron/tick`, { method, headers })).json();
    expect(await tick('POST')).toEqual({ ran: ['job'], failed: [], remaining: [] });
    expect(await tick('GET')).toEqual({ ran: [], failed: [], remaining: [] });
    expect(await (await fetch(`${url}/api/lazy-cron/health`)).json()).toEqual({ status: 'ok' });
  });

  test("one app's controllerDecorators do not open another's routes", async () => {
    const { url } = await startApp({ adapter, configure: makeStrict });
    expect((await fetch(`${url}/api/lazy-cron/health`)).status).toBe(403);
  });
});
