import { addAbortListener } from 'node:events';
import { unescape } from 'node:querystring';
import type { Dispatcher } from 'undici';
import { formatDuration, SECOND } from '../common/duration.js';
import { errorMessage, oneLine } from '../common/text.js';

const DEFAULT_TIMEOUT = 10 * SECOND;
const MOST_BYTES = 64_000;

export interface RequestOptions {
  /** Default: `POST` with a body, else `GET`. */
  method?: 'GET' | 'HEAD' | 'POST';
  headers?: Record<string, string>;
  body?: string;
  /** Milliseconds for the whole exchange. Default 10 s. */
  timeout?: number;
  signal?: AbortSignal;
}

export interface Reply {
  status: number;
  /** Whether the status is 2xx. */
  ok: boolean;
  headers: Dispatcher.ResponseData['headers'];
  /** The first 64 kB of the body. The rest is not read. */
  text: string;
}

/** No answer came. The message has at most the host, since the rest of a URL may be a secret. */
export class OutboundError extends Error {
  override readonly name = 'OutboundError';
}

let undici: Promise<typeof import('undici')> | undefined;

/** Loaded on first use: it takes longer than the rest of the package. */
export const loadUndici = () => (undici ??= import('undici'));

/**
 * Sends a request and follows no redirect. Without a `dispatcher` no address rule applies, which is for URLs that the
 * app's own developer configured; the rest go through `GuardedClient`.
 */
export function request(url: string, options: RequestOptions = {}, dispatcher?: Dispatcher): Promise<Reply> {
  return withDeadline(options.timeout, [options.signal], async (signal) => {
    const { statusCode: status, headers, body } = await open(url, { ...options, signal }, dispatcher);
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of body as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      if ((size += chunk.length) >= MOST_BYTES) break;
    }
    const text = new TextDecoder().decode(Buffer.concat(chunks, Math.min(size, MOST_BYTES)));
    return { status, ok: status >= 200 && status < 300, headers, text };
  });
}

/** The same, for a caller to whom anything but a 2xx answer is a failure. */
export async function requestOk(url: string, options?: RequestOptions): Promise<void> {
  const { ok, status } = await request(url, options);
  if (!ok) throw new OutboundError(`${new URL(url).host} answered ${status}`);
}

/** Resolves when the headers have arrived. The caller must read or destroy the body. */
export async function open(
  url: string | URL,
  { method, headers, body, signal }: Omit<RequestOptions, 'timeout'>,
  dispatcher?: Dispatcher,
): Promise<Dispatcher.ResponseData> {
  const { origin, pathname, search, username, password } = new URL(url);
  const credentials = Buffer.from(`${unescape(username)}:${unescape(password)}`);
  return (dispatcher ?? (await loadUndici()).getGlobalDispatcher()).request({
    origin,
    path: pathname + search,
    method: method ?? (body === undefined ? 'GET' : 'POST'),
    headers: {
      'user-agent': 'nestjs-lazy-cron',
      ...((username || password) && { authorization: `Basic ${credentials.toString('base64')}` }),
      ...headers,
    },
    body,
    signal,
  });
}

/** Aborts `work` when its time is up or one of `signals` is aborted, and turns what it throws into an `OutboundError`. */
export async function withDeadline<T>(
  timeout: number = DEFAULT_TIMEOUT,
  signals: (AbortSignal | undefined)[],
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  // Not AbortSignal.any(): a signal made by it keeps its listeners, and so its sockets, for as long as its sources live.
  const own = new AbortController();
  const timer = setTimeout(() => own.abort(new Error(`no answer within ${formatDuration(timeout)}`)), timeout);
  const links = signals.map((signal) => signal && addAbortListener(signal, () => own.abort(signal.reason)));
  try {
    for (const signal of signals) signal?.throwIfAborted();
    return await work(own.signal);
  } catch (error) {
    throw new OutboundError(oneLine(errorMessage(own.signal.reason ?? error)));
  } finally {
    clearTimeout(timer);
    for (const link of links) link?.[Symbol.dispose]();
  }
}
