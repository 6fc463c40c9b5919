import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { check } from '../../src/common/check.js';
import { generateKey, hashKey } from '../../src/protocol/keys.js';
import { checkInSchema, enrollSchema, LIMITS, reportSchema } from '../../src/protocol/messages.js';
import { urlBelow } from '../../src/protocol/routes.js';
import { NUDGE_BODY, signNudge, verifyNudge } from '../../src/protocol/signing.js';

const base = { version: '1.5.14', url: 'https://shop.example' };
const checkIn = (fields) => check('Check-in', checkInSchema, { ...base, ...fields });

test('unknown fields and kinds of order are ignored', () => {
  expect(checkIn({ colour: 'red', accepts: ['reboot', 'update'] })).toEqual({ ...base, accepts: ['update'] });
});

test('values are taken as other languages write them', () => {
  expect(checkIn({ version: '\uFEFF1.5.14\r\n', accepts: null, facts: [] })).toEqual({ ...base, facts: {} });
  const enrolment = { token: 't', name: 'shop', url: base.url };
  expect(enrollSchema.parse({ ...enrolment, nudgeUrl: null }).nudgeUrl).toBeNull();
});

test.each([
  [{ version: 1.5 }, 'version must be a string, got 1.5'],
  [{ version: ' ' }, 'version must have at least 1 character'],
  [{ version: '1\0' }, 'version must have no control characters'],
  [{ url: 'https://shop.example/\ud800' }, 'url must have no control characters'],
  [{ url: 'shop.example' }, 'url must be an http or https URL'],
  [{ facts: { nested: {} } }, 'facts.nested must be a string, a number, a boolean or null'],
  [{ facts: { 'a\0': 1 } }, 'facts'],
  [{ facts: Object.fromEntries(Array.from({ length: 51 }, (_, i) => [i, i])) }, 'facts must have at most 50 entries'],
])('check-in %# is refused with its cause', (fields, message) => {
  expect(() => checkIn(fields)).toThrow(message);
});

test('F19: facts and logs are made storable and cut, so that an outcome is never refused for its log', () => {
  expect(checkIn({ facts: { os: 'a\0\ud800' } }).facts).toEqual({ os: 'a\uFFFD\uFFFD' });
  const { log } = reportSchema.parse({ orderId: '1', status: 'failed', log: `${'😀'.repeat(9000)}\0 disk is full` });
  expect(log).toHaveLength(LIMITS.log);
  expect(log).toMatch(/^….*\uFFFD disk is full$/);
  expect(log!.isWellFormed()).toBe(true);
});

test('a path goes below a URL with a prefix', () => {
  expect(urlBelow('https://head.example/api/', '/fleet')).toBe('https://head.example/api/fleet');
});

test('a nudge verifies with the standardwebhooks package, for each live key', () => {
  const keys = [generateKey(), generateKey()];
  const headers = signNudge(keys.map(hashKey), Date.now());
  for (const key of keys) {
    expect(new Webhook(`whsec_${hashKey(key).toString('base64')}`).verify(NUDGE_BODY, headers)).toEqual({});
    expect(verifyNudge(key, headers, Date.now())).toBe(true);
  }
  expect(verifyNudge(generateKey(), headers, Date.now())).toBe(false);
});

test("F14: a nudge's age is judged by the head's clock", () => {
  const [key, headNow] = [generateKey(), Date.now() + 600_000];
  const headers = signNudge([hashKey(key)], headNow);
  expect([headNow, undefined, headNow + 360_000].map((now) => verifyNudge(key, headers, now))).toEqual([
    true,
    true,
    false,
  ]);
  expect(verifyNudge(key, {}, undefined)).toBe(false);
});
