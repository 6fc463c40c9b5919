import { setTimeout as sleep } from 'node:timers/promises';
import { Webhook } from 'standardwebhooks';
import { expect, test, vi } from 'vitest';
import { importPeer } from '../../src/common/optional-peer.js';
import { Database } from '../../src/database/database.service.js';
import { Outbox } from '../../src/notify/outbox.service.js';
import { startApp, startManualApp } from '../support/app.js';
import { freshStorage, noServer } from '../support/database.js';
import { startHttp } from '../support/http.js';
import { startSmtp } from '../support/smtp.js';

const down = (name) => ({ kind: 'install.down', title: `${name} is down`, detail: 'It answered 502.' });
const mailThrough = ({ url }) => ({ url, from: 'head@example.com', to: 'ops@example.com' });

async function start(alerts, options = {}, starter: any = startManualApp) {
  const started = await starter({ options: { alerts, ...options } });
  return { ...started, outbox: started.app.get(Outbox) as Outbox };
}

test('notices raised together reach each channel as one message, with the scheduler disabled', async () => {
  const [receiver, smtp, hook] = [await startHttp(), await startSmtp(), vi.fn()];
  const secret = `whsec_${Buffer.alloc(32, 7).toString('base64')}`;
  const alerts = { hook, webhook: { url: receiver.url, secret }, smtp: mailThrough(smtp) };
  const { outbox } = await start(alerts, { mode: 'disabled', resident: false }, startApp);
  await outbox.send([down('shop'), down('blog')]);

  await expect.poll(() => outbox.backlog()).toEqual([]);
  const title = 'shop is down (and 1 more)';
  expect(hook.mock.calls).toMatchObject([
    [{ title, notices: [{ level: 'alert', at: expect.any(Date) }, down('blog')] }],
  ]);
  expect(receiver.requests.map(({ body, headers }) => new Webhook(secret).verify(body, headers))).toMatchObject([
    { type: 'lazy-cron.alerts', data: { title } },
  ]);
  expect(smtp.mails).toEqual([{ to: ['ops@example.com'], raw: expect.stringContaining(`Subject: ${title}`) }]);
});

test('with no channel, notices go to the log', async () => {
  const { outbox, logs } = await start(undefined);
  await outbox.send(down('shop\r\nforged'));
  expect(logs).toContain('shop forged is down | It answered 502.');
});

test('a notice in a transaction is sent only if that commits', async () => {
  const hook = vi.fn();
  const { app, outbox } = await start({ hook });
  const undone = app.get(Database).transaction(async (sql) => {
    await outbox.send(down('undone'), { sql });
    throw new Error('no');
  });
  await expect(undone).rejects.toThrow('no');
  await app.get(Database).transaction((sql) => outbox.send(down('kept'), { sql }));
  await expect.poll(() => hook.mock.calls).toMatchObject([[{ title: 'kept is down' }]]);
});

test('F17: an alert outlasts a mail server that is down for a week, and holds up no other channel', async () => {
  const [smtp, hook] = [await startSmtp(), vi.fn()];
  const { outbox, scheduler } = await start({ hook, smtp: mailThrough(smtp) });
  smtp.down = true;
  await outbox.send(down('shop'));
  await outbox.flush();
  expect(await outbox.backlog()).toMatchObject([{ waiting: 1, lastError: expect.stringContaining('maintenance') }]);

  scheduler.skip('7d');
  smtp.down = false;
  await outbox.expire();
  await outbox.flush();
  await outbox.send({ kind: 'install.down', level: 'recovery', title: 'shop is up' });
  await outbox.flush();
  expect(smtp.mails.map(({ raw }) => /^Subject: (.*)/m.exec(raw)![1])).toEqual(['shop is down', 'shop is up']);
  expect(hook).toHaveBeenCalledTimes(2);
});

test('a failed delivery is retried on the timer of the outbox, and a later notice waits behind it', async () => {
  const hook = vi.fn().mockRejectedValueOnce(new Error('busy'));
  const { outbox } = await start({ hook }, { mode: 'disabled', resident: false }, startApp);
  await outbox.send(down('first'));
  await outbox.flush();
  await outbox.send(down('second'));
  await expect.poll(() => hook.mock.calls[1]).toMatchObject([{ notices: [down('first'), down('second')] }]);
});

test('F19: hostile text stays text in mail headers and in Slack', async () => {
  const [receiver, smtp] = [await startHttp(), await startSmtp()];
  const { outbox } = await start({ webhook: { url: receiver.url, format: 'slack' }, smtp: mailThrough(smtp) });
  await outbox.send({
    kind: 'x',
    title: '<!channel>\r\nBcc: spy@example.com\0',
    detail: '\0\ud800',
    data: { a: '\0' },
  });
  await outbox.flush();
  expect(smtp.mails[0].to).toEqual(['ops@example.com']);
  expect(smtp.mails[0].raw).not.toMatch(/^Bcc/m);
  expect(JSON.parse(receiver.requests[0].body).text).toBe('&lt;!channel&gt; Bcc: spy@example.com\n\n\uFFFD\uFFFD');
});

test('a notice with its own recipients is a mail to them alone', async () => {
  const [smtp, hook] = [await startSmtp(), vi.fn()];
  const { outbox } = await start({ hook, smtp: mailThrough(smtp) });
  const mailTo = ['a@example.com', 'b@example.com'];
  await outbox.send([1, 2].map((run) => ({ kind: 'task.output', title: `Run ${run}`, mailTo })));
  await outbox.flush();
  expect(smtp.mails.map(({ to }) => to)).toEqual([mailTo, mailTo]);
  expect(hook).not.toHaveBeenCalled();
});

test("the fleet's notices use its own channels, or else the scheduler's", async () => {
  const [shared, own] = [vi.fn(), vi.fn()];
  const { outbox } = await start({ hook: shared });
  await outbox.send(down('shared'), { source: 'fleet' });
  outbox.useChannels('fleet', { hook: own });
  await outbox.send(down('own'), { source: 'fleet' });
  await outbox.flush();
  expect([shared.mock.calls, own.mock.calls]).toMatchObject([
    [[{ title: 'shared is down' }]],
    [[{ title: 'own is down' }]],
  ]);
});

test.skipIf(noServer)('three replicas deliver each notice once', async () => {
  const [storage, hook] = [freshStorage(), vi.fn()];
  const replicas = await Promise.all([1, 2, 3].map(() => start({ hook }, storage)));
  const names = Array.from({ length: 30 }, (_, index) => `site${index}`);
  for (const name of names) {
    await replicas[0].outbox.send(down(name));
    await Promise.all(replicas.map(({ outbox }) => outbox.flush()));
  }
  expect(hook.mock.calls.map(([{ title }]) => title)).toEqual(names.map((name) => `${name} is down`));
});

test('closing delivers what is waiting', async () => {
  const hook = vi.fn();
  const { outbox, close } = await start({ hook });
  await outbox.send(down('shop'));
  await close();
  expect(hook).toHaveBeenCalledOnce();
});

test.skipIf(noServer)('a running replica takes over what another process could not deliver', async () => {
  const [storage, hook, broken] = [freshStorage(), vi.fn(), vi.fn().mockRejectedValue(new Error('busy'))];
  const app = await start({ hook }, storage);
  await app.outbox.flush();
  const command = await start({ hook: broken }, storage);
  await command.outbox.send(down('shop'));
  await command.close();
  await app.scheduler.advance('2m');
  await expect.poll(() => hook.mock.calls).toMatchObject([[{ title: 'shop is down' }]]);
});

test('an empty outbox sends no statement', async () => {
  const { app, outbox } = await start({ hook() {} });
  await outbox.send(down('shop'));
  await outbox.flush();
  const query = vi.spyOn(app.get(Database), 'query');
  const timers = vi.spyOn(globalThis, 'setTimeout');
  await outbox.flush();
  await sleep(700);
  expect(query).toHaveBeenCalledOnce();
  expect(timers.mock.calls.filter(([callback]) => String(callback).includes('flush'))).toEqual([]);
  timers.mockRestore();
});

test('a notice that no channel takes in 30 days is dropped, and no log line has the secret URL', async () => {
  const receiver = await startHttp((_request, response) => response.writeHead(500).end());
  const { outbox, scheduler, logs } = await start({ webhook: `${receiver.url}/hunter2?token=hunter2` });
  await outbox.send(down('shop'));
  await outbox.flush();
  scheduler.skip('31d');
  expect(await outbox.expire()).toBe(1);
  expect(logs.join()).toContain('answered 500');
  expect(logs.join()).not.toContain('hunter2');
});

test.each([
  [{ webhook: 'hooks.example.com/hunter2' }, /alerts.webhook must be an http or https URL$/],
  [{ webhook: { url: 'https://example.com', secret: 'hunter2' } }, /secret must be "whsec_".*32\)$/],
  [{ smtp: { url: 'mail.example.com', from: 'a@example.com' } }, /alerts.smtp.url must be an smtp/],
  [{ webhok: 'x' }, /Did you mean "webhook"/],
])('%j fails the boot', async (alerts, message) => {
  await expect(start(alerts)).rejects.toThrow(message);
});

test('a missing optional peer gives the install command', async () => {
  const name = 'nodemailer-that-is-not-installed';
  await expect(importPeer('alerts.smtp', name, () => import(name))).rejects.toThrow(`Run: npm install ${name}`);
});
