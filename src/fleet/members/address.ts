import { hash } from 'node:crypto';
import { z } from 'zod';
import { refuse } from '../../common/fields.js';

const WEB = /^https?:$/;
const LONGEST_KEY = 500;

/** An http or https URL in, its usual spelling out: lower-case punycode host, no default port, no lone slash. */
export const addressField = z
  .string()
  .max(2000)
  .transform((text, context) => {
    const url = URL.parse(text.trim());
    if (!url || !WEB.test(url.protocol)) return refuse(context, 'must be a URL that starts with https:// or http://');
    if (url.username || url.password) return refuse(context, 'must hold no user name or password');
    return url.origin + (url.pathname === '/' && !url.search ? '' : url.pathname) + url.search;
  });

/** What makes two URLs the same install: host, port and path, whatever the scheme, `www.` or a trailing slash. */
export function addressKey(address: string): string {
  const url = URL.parse(address.trim());
  if (!url) return '';
  const host = url.hostname.replace(/^www\./, '').replace(/\.$/, '');
  const key = `${host}${url.port && `:${url.port}`}${url.pathname.replace(/(?<!\/)\/+$/, '')}`;
  // An index entry holds about 2,700 bytes, and percent-encoding can make a path longer than that.
  return key.length > LONGEST_KEY ? hash('sha256', key) : key;
}

/** What a member says its URL is, without the login or query that it may have included. */
export function withoutSecrets(address: string): string {
  const { origin, pathname } = new URL(address);
  return pathname === '/' ? origin : origin + pathname;
}
