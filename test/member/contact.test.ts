import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ContactTimer } from '../../src/client/contact-timer.js';
import { retryWait } from '../../src/client/timing.policy.js';
import { BACKUP, problem, startClient, startScriptedHead, UPDATE } from './support.js';

test('nudges during a check-in cause one trailing check-in, and a flood a bounded number', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const contact = vi.fn(() => new Promise<void>((resolve) => setTimeout(resolve, 50)));
  const timer = new ContactTimer(contact);
  timer.soon();
  await vi.advanceTimersByTimeAsync(10);
  for (let nudge = 0; nudge < 100; nudge++) timer.soon();
  await vi.advanceTimersByTimeAsync(60_000);
  expect(contact).toHaveBeenCalledTimes(2);

  contact.mockClear();
  for (let nudge = 0; nudge < 520; nudge++) {
    timer.soon();
    await vi.advanceTimersByTimeAsync(100);
  }
  expect(contact).toHaveBeenCalledTimes(15);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(contact).toHaveBeenCalledTimes(16);
});

test.each([600_000, -600_000])(
  'F14: a member whose clock is %i ms off gets and finishes its orders',
  async (clockAhead) => {
    const head = await startScriptedHead({ clockAhead });
    const client = startClient(head, { update() {} });
    await expect.poll(() => client.license).toBeDefined();
    head.order = UPDATE;
    expect(client.handleNudge(new Headers(head.nudge()))).toBe(true);
    await expect.poll(head.outcome).toMatchObject({ status: 'succeeded' });
    head.clockAhead = 0;
    expect(client.handleNudge(head.nudge())).toBe(false);
  },
);

test.each([1, 5, 1000])('F15: after %i failures, the next tries of 1,000 installs are spread out', (failures) => {
  const waits = Array.from({ length: 1000 }, () => retryWait(failures));
  const longest = Math.max(...waits);
  const twentieths = Map.groupBy(waits, (wait) => Math.floor((20 * wait) / longest));
  expect(Math.max(...twentieths.values().map(({ length }) => length))).toBeLessThan(200);
  expect(longest).toBeLessThanOrEqual(30 * 60_000);
});

test('the licence is kept while the head is down, and lost when the key is revoked', async () => {
  const [head, onLicense] = [await startScriptedHead(), vi.fn()];
  const first = startClient(head);
  await expect.poll(() => first.license?.status).toBe('active');
  await first.stop();

  head.intercept = (_message, response) => response.writeHead(401).end('<h1>Proxy login</h1>');
  const client = startClient(head, { onLicense });
  await expect.poll(() => client.logs.join()).toMatch(/answered 401, which is no answer of a fleet head/);
  expect(client.license?.status).toBe('active');

  head.intercept = (_message, response) => problem(response, 401, 'The key was revoked.');
  await expect.poll(() => onLicense.mock.calls).toEqual([[{ status: 'unlicensed', expiresAt: null }]]);
  expect(client.logs.join()).not.toContain(head.key);
});

test('a token enrols once, and the key is kept where only the owner can read it', async () => {
  const head = await startScriptedHead();
  const options = { key: '', enroll: { token: 'token\n', name: 'shop' } };
  for (const checkIns of [1, 2]) {
    const client = startClient(head, options);
    await expect.poll(() => head.checkIns).toHaveLength(checkIns);
    await client.stop();
  }
  expect(head.calls).toEqual(['enroll', 'check-in', 'check-in']);
  expect(head.requests[2].headers.authorization).toBe(`Bearer ${head.key}`);
  expect(statSync(head.options.stateFile).mode & 0o777).toBe(0o600);
});

test('faulty facts do not stop a check-in', async () => {
  const head = await startScriptedHead();
  const client = startClient(head, { facts: () => ({ nested: {} }), version: async () => '1.2.3\n' });
  await expect.poll(() => head.checkIns).toEqual([{ version: '1.2.3', url: 'https://shop.example', accepts: [] }]);
  expect(client.logs[0]).toContain('nested must be a string');
});

test('a state file saved with a BOM and CR LF is read', async () => {
  const head = await startScriptedHead();
  writeFileSync(head.options.stateFile, '\uFEFF{\r\n"license": {"status": "grace", "expiresAt": null}\r\n}\r\n');
  expect(startClient(head).license?.status).toBe('grace');
});

test.each(['{"key": hunter2', '[]'])('the damaged state file %s is set aside, and the member goes on', async (text) => {
  const head = await startScriptedHead();
  const folder = dirname(head.options.stateFile);
  writeFileSync(head.options.stateFile, text);
  const client = startClient(head);
  await expect.poll(() => client.license?.status).toBe('active');
  expect(client.logs[0]).toMatch(/stateFile cannot be used, because .* moved to/);
  expect(client.logs[0]).not.toContain('hunter2');
  expect(readFileSync(`${folder}/${readdirSync(folder).find((name) => name.includes('damaged'))}`, 'utf8')).toBe(text);
});

test("a replica that shares the state file leaves a live process's order alone", async () => {
  const head = await startScriptedHead();
  const owner = { host: hostname(), pid: process.ppid, until: Date.now() + 600_000 };
  const work = { order: BACKUP, runner: 'other', previousVersion: '1.0.0', log: '', owner };
  writeFileSync(head.options.stateFile, JSON.stringify({ work }));
  const client = startClient(head);
  await expect.poll(() => head.calls).toEqual(['check-in']);

  writeFileSync(head.options.stateFile, JSON.stringify({ work: { ...work, owner: { ...owner, until: 0 } } }));
  client.checkInSoon();
  await expect.poll(head.outcome).toMatchObject({ status: 'failed', runner: 'other' });
});

test.each([
  [{ headUrl: undefined }, 'headUrl must be an http or https URL'],
  [{ key: 'two words' }, /key must be exactly as the head gave it, with no spaces or special characters$/],
  [{ version: '' }, 'version must have at least 1 character'],
  [{ rollback() {} }, 'rollback needs a healthCheck'],
  [{ healthcheck() {} }, 'Did you mean "healthCheck"?'],
])('bad options are refused with their cause (%#)', async (options, message) => {
  const head = await startScriptedHead();
  expect(() => startClient(head, options)).toThrow(message);
});
