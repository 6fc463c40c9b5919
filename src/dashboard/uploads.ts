import { HttpException, HttpStatus } from '@nestjs/common';
import type { AbstractHttpAdapter } from '@nestjs/core';
import { MOST_CSV_BYTES } from '../fleet/members/csv.js';
import { readBytes } from '../http/body.js';
import type { AnyRequest } from '../http/exchange.js';

const CSV = /^text\/csv\b/i;
const UNREAD = 'application/x-lazy-cron-upload';

type Hook = (request: AnyRequest, reply: unknown, done: () => void) => void;

interface Fastify {
  addContentTypeParser(
    type: string,
    parse: (request: unknown, body: unknown, done: (error: null) => void) => void,
  ): void;
  addHook(name: 'onRoute', hook: (route: { url: string; onRequest?: Hook | Hook[] }) => void): void;
}

/**
 * Fastify refuses a body that it has no parser for, and a parser for CSV would change the app's own routes. So on
 * ours alone, a CSV body is relabelled with a type whose parser leaves it unread.
 */
export function acceptUploads(adapter: AbstractHttpAdapter): void {
  if (adapter.getType() !== 'fastify') return;
  const fastify = adapter.getInstance<Fastify>();
  const relabel: Hook = ({ headers }, _reply, done) => {
    if (CSV.test(headers['content-type'] ?? '')) headers['content-type'] = UNREAD;
    done();
  };
  fastify.addContentTypeParser(UNREAD, (_request, _body, done) => done(null));
  fastify.addHook('onRoute', (route) => {
    if (route.url.includes('/lazy-cron/')) route.onRequest = [route.onRequest ?? [], relabel].flat();
  });
}

export async function readUpload(request: AnyRequest): Promise<{ file: Buffer }> {
  const type = request.headers['content-type'] ?? '';
  if (type === UNREAD || CSV.test(type)) return { file: await readBytes(request, MOST_CSV_BYTES) };
  throw new HttpException(
    'Send the file as the body, with "Content-Type: text/csv".',
    HttpStatus.UNSUPPORTED_MEDIA_TYPE,
  );
}
