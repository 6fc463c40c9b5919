import { hash, timingSafeEqual } from 'node:crypto';

/** Compares in a time that tells nothing about the secret, its length included. */
export function matchesSecret(given: string | undefined, secret: string): boolean {
  return given !== undefined && timingSafeEqual(hash('sha256', given, 'buffer'), hash('sha256', secret, 'buffer'));
}
