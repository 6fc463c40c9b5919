import { HttpException, HttpStatus } from '@nestjs/common';
import { InvalidInputError } from '../common/errors.js';
import { type AnyRequest, rawRequest } from './exchange.js';

/** The request's JSON body, whether or not the app has a body parser. `limit` is in bytes. */
export async function readJson(request: AnyRequest, limit: number): Promise<unknown> {
  const { 'content-length': length, 'content-type': type = '' } = request.headers;
  refuseOver(limit, Number(length));
  if (!/^application\/json\b/i.test(type)) {
    throw new HttpException('Send JSON, with "Content-Type: application/json".', HttpStatus.UNSUPPORTED_MEDIA_TYPE);
  }
  if (request.body !== undefined && !Buffer.isBuffer(request.body)) {
    if (length === undefined || request.headers['content-encoding']) {
      refuseOver(limit, Buffer.byteLength(JSON.stringify(request.body)));
    }
    return request.body;
  }

  const bytes = await readBytes(request, limit);
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw new InvalidInputError('The body is not valid JSON.');
  }
}

/** A body that the app's parsers have left unread, or kept as bytes or text. */
export async function readBytes(request: AnyRequest, limit: number): Promise<Buffer> {
  refuseOver(limit, Number(request.headers['content-length']));
  const kept = typeof request.body === 'string' ? Buffer.from(request.body) : request.body;
  const source = Buffer.isBuffer(kept) ? [kept] : rawRequest(request).iterator({ destroyOnReturn: false });
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of source) {
    refuseOver(limit, (size += (chunk as Buffer).length));
    chunks.push(chunk as Buffer);
  }
  return Buffer.concat(chunks);
}

function refuseOver(limit: number, size: number): void {
  if (size > limit) throw new HttpException(`The body must be at most ${limit} bytes.`, HttpStatus.PAYLOAD_TOO_LARGE);
}
