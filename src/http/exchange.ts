import type { IncomingMessage, ServerResponse } from 'node:http';

/** What `@Req()` gives on any adapter: Node's request, or Fastify's wrapper around it. */
export type AnyRequest = (IncomingMessage | { raw: IncomingMessage }) &
  Pick<IncomingMessage, 'headers'> & { body?: unknown; ip?: string };

/** What `@Res()` gives on any adapter. */
export type AnyResponse = ServerResponse | { raw: ServerResponse };

export function rawRequest(request: AnyRequest): IncomingMessage {
  return 'raw' in request ? request.raw : request;
}

export function rawResponse(response: AnyResponse): ServerResponse {
  return 'raw' in response ? response.raw : response;
}

/** The path and query as the client sent them. Routers rewrite `url`, and keep the first in `originalUrl`. */
export function requestUrl(request: IncomingMessage & { originalUrl?: string }): string {
  return request.originalUrl ?? request.url ?? '/';
}

export function bearerToken(request: AnyRequest): string | undefined {
  return /^bearer\s+(.+)$/i.exec(request.headers.authorization?.trim() ?? '')?.[1];
}
