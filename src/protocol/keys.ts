import { hash, randomBytes } from 'node:crypto';

/** 256 random bits. The prefix lets people and secret scanners tell what they have found. */
const secret = (prefix: string) => `${prefix}_${randomBytes(32).toString('base64url')}`;

export const KEY_FORMAT = /^lck_[\w-]{43}$/;

export const generateKey = (): string => secret('lck');
export const generateEnrollToken = (): string => secret('lct');

/** The 32 bytes that the head stores for a key or token. */
export function hashKey(key: string): Buffer {
  return hash('sha256', key, 'buffer');
}
