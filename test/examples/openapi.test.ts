import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import addFormats from 'ajv-formats';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test, vi } from 'vitest';
import { openApi } from '../../scripts/openapi.js';
import { startHttp } from '../support/http.js';
import { ROOT } from '../support/process.js';
import { startHead } from './support.js';

const document = JSON.parse(readFileSync(join(ROOT, 'docs/openapi.json'), 'utf8'));
const ajv = addFormats(new Ajv2020({ strict: false })).addSchema(document, 'api');

/** The errors of `value` against what the document gives for a body of this type. */
const faults = ({ content }, type, value) => (ajv.validate(`api${content[type].schema.$ref}`, value) ? [] : ajv.errors);

test('docs/openapi.json is what `npm run openapi` writes', () => {
  expect(document).toEqual(openApi);
});

test('a real head answers as the document says', async () => {
  const [head, site] = [await startHead(), await startHttp()];
  async function call(route, body, status, key?, type = 'application/json') {
    const { requestBody, responses } = document.paths[`/fleet/v1/${route}`].post;
    const response = await fetch(`${head.url}/fleet/v1/${route}`, {
      method: 'POST',
      headers: { 'content-type': type, ...(key && { authorization: `Bearer ${key}` }) },
      body: JSON.stringify(body),
    });
    const answer: any = await response.json();
    expect([response.status, answer]).toEqual([status, expect.anything()]);
    expect(faults(responses[status], response.headers.get('content-type')!.split(';')[0], answer)).toEqual([]);
    expect(faults(requestBody, 'application/json', body).length > 0).toBe(status === 400);
    return answer;
  }

  const { token } = await head.fleet.createToken({ uses: 2 });
  const enrolment = { token, name: 'shop', url: site.url };
  const { key } = await call('enroll', enrolment, 201);
  await call('enroll', enrolment, 409);
  await call('enroll', { ...enrolment, token: 'wrong' }, 401);
  await call('enroll', { token }, 400);

  const checkIn = { version: '1.5.14', url: site.url, accepts: ['backup', 'update'], facts: { node: '26' } };
  await call('membership/check', checkIn, 200);
  await call('membership/check', checkIn, 200, key);
  await call('membership/check', checkIn, 401, 'wrong');
  await call('membership/check', checkIn, 415, key, 'text/plain');
  await call('membership/check', { ...checkIn, version: 1.5 }, 400, key);
  await call('membership/check', { ...checkIn, padding: 'x'.repeat(64_000) }, 413, key);

  await head.fleet.publishRelease({ version: '1.5.15', critical: true, url: site.url, sha256: '0'.repeat(64) });
  const nudge = await vi.waitUntil(() => site.requests.find(({ method }) => method === 'POST'), 20_000);
  const { parameters } = document.webhooks.nudge.post;
  expect(Object.keys(nudge.headers)).toEqual(expect.arrayContaining(parameters.map(({ name }) => name)));

  const { order } = await call('membership/check', checkIn, 200, key);
  expect(Object.keys(order).sort()).toEqual(
    Object.keys(document.components.schemas.CheckInReply.properties.order.anyOf[0].properties).sort(),
  );
  await call('health-report', { orderId: order.id, status: 'running', runner: 'a' }, 200, key);
  await call('health-report', { orderId: order.id, status: 'succeeded', version: '1.5.15', log: 'ok' }, 200, key);
  await call('health-report', { orderId: 'unknown', status: 'failed' }, 404, key);
  await call('health-report', { orderId: order.id, status: 'done' }, 400, key);
  await call('health-report', { orderId: order.id, status: 'failed' }, 401);
});
