import { Req, Res, type Type } from '@nestjs/common';
import { type AnyRequest, type AnyResponse, rawRequest, requestUrl } from '../http/exchange.js';

/** Gives a controller a handler, as decorators would. With no wildcard, the app's other `/lazy-cron` routes are safe. */
export function addRoute<Controller extends object>(
  controller: Type<Controller>,
  name: string,
  route: MethodDecorator,
  handle: (self: Controller, request: AnyRequest, response: AnyResponse) => Promise<void>,
): void {
  const prototype = controller.prototype as Controller;
  const { [name]: value } = {
    [name](this: Controller, request: AnyRequest, response: AnyResponse) {
      return handle(this, request, response);
    },
  };
  const descriptor = { value, writable: true, configurable: true };
  Object.defineProperty(prototype, name, descriptor);
  Req()(prototype, name, 0);
  Res()(prototype, name, 1);
  route(prototype, name, descriptor);
}

/** Only its path and query mean anything. */
export function urlOf(request: AnyRequest): URL {
  return new URL(requestUrl(rawRequest(request)), 'http://dashboard.invalid');
}
