import { hash, randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { downloadRelease } from 'nestjs-lazy-cron/client';
import { expect, test } from 'vitest';
import { tempFolder } from '../support/database.js';
import { startHttp } from '../support/http.js';

const release = randomBytes(300_000);
const sha256 = hash('sha256', release);

test('a release is downloaded through a redirect, which is not given the credentials', async () => {
  const store = await startHttp((_request, response) => response.end(release));
  const front = await startHttp((_request, response) => response.writeHead(302, { location: store.url }).end());
  const file = `${tempFolder()}/releases/2.tgz`;
  await downloadRelease({ url: front.url, sha256: sha256.toUpperCase() }, file, {
    headers: { authorization: 'secret' },
  });
  expect(readFileSync(file).equals(release)).toBe(true);
  expect([front, store].map(({ requests }) => requests[0].headers.authorization)).toEqual(['secret', undefined]);
});

test.each([
  ['other bytes', (response) => response.end('other'), {}, {}, /SHA-256 is [\da-f]{64}, but/],
  [
    'no checksum',
    (response) => response.end(release),
    { sha256: undefined },
    {},
    /publish the release with its sha256/,
  ],
  ['a 404', (response) => response.writeHead(404).end(), {}, {}, /answered 404/],
  ['too many bytes', (response) => response.end(release), {}, { maxBytes: 1000 }, /larger than 1000 bytes/],
  ['a stall', (response) => response.write('x'), {}, { timeout: '100ms' }, /no answer within 100ms/],
])('%s: the download fails and leaves no file', async (_name, answer, order, options, message) => {
  const [{ url }, folder] = [await startHttp((_request, response) => answer(response)), tempFolder()];
  await expect(downloadRelease({ url, sha256, ...order }, `${folder}/2.tgz`, options)).rejects.toThrow(message);
  expect(readdirSync(folder)).toEqual([]);
});
