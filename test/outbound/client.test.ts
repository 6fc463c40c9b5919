import { createSocket } from 'node:dgram';
import dns from 'node:dns/promises';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { queryObjects } from 'node:v8';
import { Agent } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { allowAddressesField } from '../../src/outbound/address.policy.js';
import { GuardedClient } from '../../src/outbound/guarded-client.js';
import { HostsFile } from '../../src/outbound/hosts-file.js';
import { request, requestOk } from '../../src/outbound/request.js';
import { bulkResolver } from '../../src/outbound/resolve.js';
import { tempFolder } from '../support/database.js';
import { startHttp } from '../support/http.js';
import { lacks } from '../support/programs.js';
import { startTls } from '../support/tls.js';

function guarded(allowed = ['127.0.0.1'], resolver?) {
  const client = new GuardedClient(allowAddressesField.parse(allowed), resolver);
  onTestFinished(() => client.close());
  return client;
}

const redirectTo = (location) => (_request, response) => response.writeHead(302, { location }).end();

test.each(['127.0.0.1', 'localhost'])('%s is reached only with allowAddresses', async (host) => {
  const { port, requests } = await startHttp();
  const url = `http://${host}:${port}/`;
  await expect(guarded([]).request(url)).rejects.toThrow(/loopback range; add it to allowAddresses/);
  expect(await guarded([]).probe(url)).toMatchObject({ error: expect.stringContaining('allowAddresses') });
  expect(requests).toEqual([]);
  expect(await guarded().request(url, { body: '{}' })).toMatchObject({ status: 200, ok: true });
  expect(requests).toMatchObject([{ method: 'POST', body: '{}' }]);
});

test('a probe follows redirects, and a request does not', async () => {
  const target = await startHttp((_request, response) => response.writeHead(503).end());
  const { url } = await startHttp(redirectTo(target.url));
  expect(await guarded().request(url)).toMatchObject({ status: 302, ok: false });
  expect(target.requests).toEqual([]);
  expect(await guarded().probe(url)).toMatchObject({ status: 503, error: undefined });
});

test('a redirect is held to the address rules, and a loop ends', async () => {
  const refused = await startHttp(undefined, '127.0.0.2');
  const [away, loop] = [await startHttp(redirectTo(refused.url)), await startHttp(redirectTo('/again'))];
  expect((await guarded().probe(away.url)).error).toMatch(/127.0.0.2 is in the loopback range/);
  expect(refused.requests).toEqual([]);
  expect((await guarded().probe(loop.url)).error).toBe('more than 5 redirects');
});

test('time and size are bounded', async () => {
  const dripping = await startHttp((_request, response) => response.write('.'));
  await expect(request(dripping.url, { timeout: 100 })).rejects.toThrow('no answer within 100ms');
  const endless = await startHttp((_request, response) => response.write('x'.repeat(1_000_000)));
  expect((await request(endless.url)).text).toHaveLength(64_000);
  expect(await guarded().probe(endless.url)).toMatchObject({ status: 200 });
});

test('hanging probes hold up no request, and leave no connection open', async () => {
  const { url, server, requests } = await startHttp(({ method }, response) => method === 'POST' && response.end());
  const [client, stop] = [guarded(), new AbortController()];
  const probes = Array.from({ length: 100 }, () => client.probe(url, { signal: stop.signal, timeout: 60_000 }));
  await expect.poll(() => requests.length).toBe(100);
  expect(await client.request(url, { body: '{}' })).toMatchObject({ ok: true });
  stop.abort();
  expect((await Promise.all(probes)).filter(({ error }) => error)).toHaveLength(100);
  await client.close();
  await expect.poll(() => promisify(server.getConnections.bind(server))()).toBe(0);
});

/** Makes a server on loopback this process's DNS. It gives 127.0.0.1 for any name, but never answers for "hangs". */
async function startDns() {
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  socket.on('message', (query, { port, address }) => {
    if (query.includes('hangs')) return;
    const question = query.subarray(12, query.indexOf(0, 12) + 5);
    const [counts, record] = ['81800001000100000000', 'c00c000100010000000000047f000001'].map((hex) =>
      Buffer.from(hex, 'hex'),
    );
    socket.send(Buffer.concat([query.subarray(0, 2), counts, question, record]), port, address);
  });
  await once(socket, 'listening');
  const servers = dns.getServers();
  dns.setServers([`127.0.0.1:${socket.address().port}`]);
  onTestFinished(() => {
    dns.setServers(servers);
    socket.close();
  });
}

test('names whose DNS hangs hold up no other probe, and what DNS answers is held to the address rules', async () => {
  await startDns();
  const [{ port }, client, stop] = [await startHttp(), guarded(), new AbortController()];
  const hanging = Array.from({ length: 20 }, (_, index) =>
    client.probe(`http://hangs${index}.test:${port}`, { signal: stop.signal }),
  );
  expect(await client.probe(`http://shop.test:${port}`)).toMatchObject({ status: 200 });
  expect((await guarded([]).probe(`http://shop.test:${port}`)).error).toMatch(
    /^shop.test: 127.0.0.1 is in the loopback/,
  );
  stop.abort();
  expect(await Promise.all(hanging)).toMatchObject(hanging.map(() => ({ error: expect.stringContaining('abort') })));
});

test('for a probe, as for a nudge, the hosts file overrides DNS and is held to the address rules', async () => {
  await startDns();
  const [{ port }, path] = [await startHttp(), join(tempFolder(), 'hosts')];
  writeFileSync(path, '# 127.0.0.3 other.test\r\n127.0.0.1\tweb  Hangs.test # other.test\r\n127.0.0.2 shop.test\n');
  const client = guarded(undefined, bulkResolver(new HostsFile(path)));

  expect(await client.probe(`http://hangs.test:${port}`)).toMatchObject({ status: 200 });
  expect(await client.probe(`http://other.test:${port}`)).toMatchObject({ status: 200 });
  expect((await client.probe(`http://shop.test:${port}`)).error).toMatch(/^shop.test: 127.0.0.2 is in the loopback/);
});

test('finished probes leave nothing in memory', async () => {
  const [{ url }, client, { signal }] = [await startHttp(), guarded(), new AbortController()];
  await Promise.all(Array.from({ length: 100 }, () => client.probe(url, { signal })));
  await expect.poll(() => queryObjects(Agent, { format: 'count' }), { interval: 200 }).toBeLessThan(20);
});

test('credentials in a URL are sent, and appear in no error', async () => {
  const { port, requests } = await startHttp((_request, response) => response.writeHead(404).end());
  await expect(requestOk(`http://me:p%40ss%@127.0.0.1:${port}/secret`)).rejects.toThrow(/^127.0.0.1:\d+ answered 404$/);
  expect(requests[0].headers.authorization).toBe(`Basic ${btoa('me:p@ss%')}`);
});

test.skipIf(lacks('openssl'))('a probe reads the date of a certificate, valid or not', async () => {
  const port = await startTls('20990101000000Z');
  const certificateExpiresAt = new Date('2099-01-01');
  expect(await guarded().probe(`https://127.0.0.1:${port}`)).toMatchObject({ status: 200, certificateExpiresAt });
  expect((await guarded().probe(`https://localhost:${port}`)).error).toMatch(/ALTNAME_INVALID/);

  const expired = `https://127.0.0.1:${await startTls('20210101000000Z')}`;
  expect(await guarded().probe(expired)).toMatchObject({
    status: undefined,
    error: 'the certificate is not valid (CERT_HAS_EXPIRED)',
    certificateExpiresAt: new Date('2021-01-01'),
  });
  await expect(guarded().request(expired)).rejects.toThrow('certificate has expired');
});
