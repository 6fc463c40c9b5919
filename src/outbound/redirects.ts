import type { Dispatcher } from 'undici';

const MOST_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** Calls `get` for `url` and for each address that it redirects to, and resolves with the last answer. */
export async function followRedirects(
  url: string,
  get: (url: URL) => Promise<Dispatcher.ResponseData>,
): Promise<Dispatcher.ResponseData> {
  let target = new URL(url);
  for (let followed = 0; followed <= MOST_REDIRECTS; followed++) {
    const response = await get(target);
    const { location } = response.headers;
    if (!REDIRECTS.has(response.statusCode) || typeof location !== 'string') return response;
    discard(response);
    const next = URL.parse(location, target.href);
    if (!next || !/^https?:$/.test(next.protocol)) throw new Error('redirected to something that is no http(s) URL');
    target = next;
  }
  throw new Error(`more than ${MOST_REDIRECTS} redirects`);
}

/** Drops the body unread. */
export function discard({ body }: Dispatcher.ResponseData): void {
  body.on('error', () => {}).destroy();
}
