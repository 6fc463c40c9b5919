import { randomUUID, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { Webhook } from 'standardwebhooks';
import { MINUTE, SECOND } from '../common/duration.js';
import { hashKey } from './keys.js';

export const NUDGE_BODY = '{}';
const NUDGE_TOLERANCE = 5 * MINUTE;

/** The Standard Webhooks headers for a JSON body, with one signature for each secret. */
export function webhookHeaders(secrets: string[], id: string, body: string, now: number): Record<string, string> {
  return {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now / SECOND)),
    'webhook-signature': secrets.map((secret) => new Webhook(secret).sign(id, new Date(now), body)).join(' '),
  };
}

function nudgeSecret(keyHash: Uint8Array): string {
  return `whsec_${Buffer.from(keyHash).toString('base64')}`;
}

/** The headers of a nudge to an install whose live keys have these hashes. `now` is the clock of `serverTime`. */
export function signNudge(keyHashes: Uint8Array[], now: number): Record<string, string> {
  return webhookHeaders(keyHashes.map(nudgeSecret), `msg_${randomUUID()}`, NUDGE_BODY, now);
}

/**
 * Whether these are the headers of a recent nudge for `key`. The library's own check would use the member's clock,
 * which may be wrong. Without `headNow`, before the head has ever answered, the age is not judged.
 */
export function verifyNudge(key: string, headers: IncomingHttpHeaders, headNow: number | undefined): boolean {
  const sentAt = new Date(Number(headers['webhook-timestamp']) * SECOND);
  if (!(Math.abs(sentAt.getTime() - (headNow ?? sentAt.getTime())) <= NUDGE_TOLERANCE)) return false;
  const signer = new Webhook(nudgeSecret(hashKey(key)));
  const expected = Buffer.from(signer.sign(String(headers['webhook-id']), sentAt, NUDGE_BODY));
  return String(headers['webhook-signature'])
    .split(' ')
    .map((signature) => Buffer.from(signature))
    .some((given) => given.length === expected.length && timingSafeEqual(given, expected));
}
