import { ForbiddenException } from '@nestjs/common';
import { type AnyRequest, rawRequest } from '../../http/exchange.js';

/**
 * Another origin may link to a page, and nothing more: not change anything, and not read through the app's CORS
 * settings. Browsers send `Sec-Fetch-Site` only to secure origins, so elsewhere `Origin` decides.
 */
export function refuseCrossSite(request: AnyRequest): void {
  const {
    origin,
    host,
    'sec-fetch-site': site,
    'sec-fetch-mode': mode,
    'x-forwarded-host': forwarded,
  } = request.headers;
  if (mode === 'navigate' && rawRequest(request).method === 'GET') return;
  const own = site ? site === 'same-origin' || site === 'none' : !origin || URL.parse(origin)?.host === host;
  if (own) return;
  const hint = !site && forwarded ? ' If a proxy is in the way, have it pass the Host header on.' : '';
  throw new ForbiddenException(`Requests from another site are refused.${hint}`);
}
