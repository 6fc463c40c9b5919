import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { AnyResponse } from './exchange.js';

/** Answers through the adapter, past the app's interceptors and serialisers, so that a wire format stays as it is. */
@Injectable()
export class Responder {
  constructor(private readonly host: HttpAdapterHost) {}

  json(response: AnyResponse, status: number, body: unknown, headers?: Record<string, string>): void {
    this.send(response, status, JSON.stringify(body), {
      'Content-Type': 'application/json; charset=utf-8',
      ...headers,
    });
  }

  send(response: AnyResponse, status: number, body: string, headers: Record<string, string>): void {
    const adapter = this.host.httpAdapter;
    adapter.setHeader(response, 'Cache-Control', 'no-store');
    for (const name in headers) adapter.setHeader(response, name, headers[name]!);
    adapter.reply(response, body, status);
  }
}
