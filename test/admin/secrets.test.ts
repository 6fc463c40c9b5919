import { trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { expect, onTestFinished, test } from 'vitest';
import { OPERATIONS } from '../../src/admin/api/admin.service.js';
import { PAGES } from '../../src/dashboard/pages/pages.js';
import { apiAt, dashboard, PASSWORD, READ_ONLY, TOKEN } from '../dashboard/support.js';
import { startHead } from '../fleet/support.js';
import { ADAPTERS, startApp } from '../support/app.js';
import { freshStorage, noServer, serverUrl } from '../support/database.js';
import { startProxy } from '../support/proxy.js';

test.each(ADAPTERS)('on %s, no key or secret is in a log, an error, a span, a metric or a page', async (adapter) => {
  const exporter = new InMemorySpanExporter();
  trace.setGlobalTracerProvider(new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
  onTestFinished(() => trace.disable());
  const options = { tick: { secret: 'the-secret-of-the-tick-endpoint' } };
  const { url, site, logs, enroll, publish, send } = await startHead({ adapter, options, imports: [dashboard()] });
  const [admin, viewer, stranger] = [TOKEN, READ_ONLY.token, null].map((token) => apiAt(url, token));

  const [member] = await enroll('a', { nudgeUrl: `${site.url}/a/secret-in-the-path?or=secret-in-the-query` });
  const { id } = member;
  member.answer = (_request, response) => response.writeHead(500).end();
  await publish('1.1.0');
  const { key } = (await admin('api/fleet/install/rotate-key', { id })).json;
  const { token } = (await admin('api/fleet/tokens/create', {})).json;
  const file = Buffer.from('name,url,nudgeUrl\nb,https://b.example,none');
  const [imported] = (await admin('api/fleet/installs/import', file)).json.installs;

  const refusals = [
    await stranger('sign-in', { fields: { password: `${PASSWORD}!` } }),
    await stranger('sign-in', { fields: { password: [PASSWORD] } }),
    await apiAt(url, `${TOKEN}!`)('api/tasks'),
    await apiAt(url, key)('tick'),
    await admin('api/fleet/installs/enroll', { name: 'c', url: 'https://me:secret-in-a-url@c.example' }),
    await admin('api/fleet/installs/import', Buffer.from('name,url\nc,https://me:secret-in-a-url@c.example')),
    await send('membership/check', `${key}!`, { version: 1 }),
    await send('health-report', token, { orderId: id, status: 'succeeded' }),
  ];
  expect(refusals.map(({ status }) => status)).toEqual([401, 400, 401, 401, 400, 400, 400, 401]);

  const reads = Object.values(OPERATIONS).filter(({ method }) => method === 'GET');
  const paths = ['metrics', ...PAGES.map(({ path }) => path), ...reads.map(({ path }) => `api/${path}`)];
  const withId = paths.map((path) => (/install(\/|$)/.test(path) ? `${path}?id=${id}` : path));
  const readAll = async (api) => JSON.stringify(await Promise.all(withId.map((path) => api(path))));
  const spans = exporter.getFinishedSpans().map(({ name, attributes, status }) => ({ name, attributes, status }));
  const toAnyone = JSON.stringify([refusals, logs, spans]) + (await readAll(viewer));
  const toAdmins = await readAll(admin);

  expect(spans).toContainEqual(expect.objectContaining({ status: { code: 2, message: 'the nudge was answered 500' } }));
  expect(toAdmins).toContain('secret-in-the-path');
  expect(toAnyone).not.toContain('secret-in-');
  for (const secret of [member.key, key, token, imported.key, PASSWORD, TOKEN, READ_ONLY.token, options.tick.secret]) {
    expect(toAnyone + toAdmins).not.toContain(secret);
  }
});

test.skipIf(noServer)('without its database, everything says so, and nothing names the connection', async () => {
  const proxy = await startProxy(serverUrl);
  onTestFinished(() => proxy.close());
  const database = new URL(proxy.url);
  database.password ||= 'the-database-password';
  const options = { ...freshStorage(), database: { url: database.href } };
  const { url, logs } = await startApp({ options, imports: [dashboard()] });
  const api = apiAt(url);
  proxy.refusing = true;
  proxy.cut();

  const [page, list, metrics] = await Promise.all(['tasks', 'api/tasks', 'metrics'].map((path) => api(path)));
  expect([page.status, list.status, metrics.status]).toEqual([503, 503, 200]);
  expect(page.text).toContain('The database did not answer.');
  expect(metrics.text).toContain('lazy_cron_database_up 0');
  expect(page.text + list.text + metrics.text).not.toContain(database.host);
  expect(logs.join('\n')).not.toContain(`:${database.password}@`);

  proxy.refusing = false;
  await expect.poll(async () => (await api('tasks')).status).toBe(200);
});
