import { createHash, randomUUID } from 'node:crypto';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { check } from '../common/check.js';
import { DAY } from '../common/duration.js';
import { duration, httpUrl } from '../common/fields.js';
import { discard, followRedirects } from '../outbound/redirects.js';
import { open, withDeadline } from '../outbound/request.js';

const SHA256_HINT = 'must be 64 hexadecimal digits; publish the release with its sha256';

const releaseSchema = z.object({
  url: httpUrl,
  sha256: z
    .string({ error: SHA256_HINT })
    .trim()
    .toLowerCase()
    .regex(/^[\da-f]{64}$/, { error: SHA256_HINT }),
});

const optionsSchema = z.strictObject({
  /** For the whole download. */
  timeout: duration({ max: DAY }).prefault('30m'),
  maxBytes: z.int().min(1).default(2_000_000_000),
  /** Such as `authorization`. They are not passed on when a redirect leads to another origin. */
  headers: z.record(z.string(), z.string()).optional(),
});

export type DownloadOptions = z.input<typeof optionsSchema>;

/** Downloads an update order's release to the file `destination`, which appears only if its SHA-256 is the order's. */
export async function downloadRelease(
  order: { url?: string; sha256?: string; signal?: AbortSignal },
  destination: string,
  options: DownloadOptions = {},
): Promise<void> {
  const { url, sha256 } = check('downloadRelease(): the order', releaseSchema, order);
  const { timeout, maxBytes, headers } = check('downloadRelease()', optionsSchema, options);
  const { origin } = new URL(url);
  const partial = `${destination}.${randomUUID()}.part`;
  const digest = createHash('sha256');

  async function* measured(body: AsyncIterable<Buffer>) {
    let size = 0;
    for await (const chunk of body) {
      if ((size += chunk.length) > maxBytes) throw new Error(`The release is larger than ${maxBytes} bytes.`);
      digest.update(chunk);
      yield chunk;
    }
  }

  await mkdir(dirname(destination), { recursive: true });
  try {
    await withDeadline(timeout, [order.signal], async (signal) => {
      const response = await followRedirects(url, (to) =>
        open(to, { signal, ...(to.origin === origin && { headers }) }),
      );
      try {
        if (response.statusCode !== 200) throw new Error(`The release's server answered ${response.statusCode}.`);
        await writeFile(partial, measured(response.body), { flush: true });
      } finally {
        discard(response);
      }
    });
    const found = digest.digest('hex');
    if (found !== sha256) throw new Error(`The download's SHA-256 is ${found}, but the release's is ${sha256}.`);
    await rename(partial, destination);
  } finally {
    await rm(partial, { force: true });
  }
}
