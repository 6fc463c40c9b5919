import { HttpException, HttpStatus } from '@nestjs/common';
import { InvalidInputError } from '../common/errors.js';
import { type AnyRequest, rawRequest } from './exchange.js';

/** The request's JSON body, whether or not the app has a body parser. `limit` is in bytes. */
export async function readJson(request: AnyRequest, limit: number): Promise<unknown> {
  const { 'content-length': length, 'content-type': type = '' } = request.headers;
  const refuseOver = (size: number) => {
    if (size > limit) throw new HttpException(`The body must be at most ${limit} bytes.`, HttpStatus.PAYLOAD_TOO_LARGE);
  };
  refuseOver(Number(length));
  if (!/^application\/json\b/i.test(type)) {
    throw new HttpException('Send JSON, with "Content-Type: application/json".', HttpStatus.UNSUPPORTED_MEDIA_TYPE);
  }
  if (request.body !== undefined && !Buffer.isBuffer(request.body)) {
    if (length === undefined || request.headers['content-encoding']) {
      refuseOver(Buffer.byteLength(JSON.stringify(request.body)));
    }
    return request.body;
  }

  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.body ? [request.body] : rawRequest(request).iterator({ destroyOnReturn: false })) {
    refuseOver((size += (chunk as Buffer).length));
    chunks.push(chunk as Buffer);
  }
  try {
    return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)));
  } catch {
    throw new InvalidInputError('The body is not valid JSON.');
  }
}
