import { applyDecorators, Controller, type Type, UseFilters, VERSION_NEUTRAL } from '@nestjs/common';
import { ProblemFilter } from './problem.filter.js';

/** Options that must be known before Nest builds the routes, and so stand beside `useFactory`, not inside it. */
export interface RouteOptions {
  /** Applied to each of the module's controllers and handlers, such as the app's own `Public()`. */
  controllerDecorators?: (ClassDecorator | MethodDecorator)[];
}

/**
 * A controller whose paths and errors are the same in any app. Its handlers take `@Req()` and `@Res()`, check their
 * own input and answer through `Responder`, which its module must provide.
 */
export function WireController(path: string): ClassDecorator {
  return applyDecorators(Controller({ path, version: VERSION_NEUTRAL }), UseFilters(ProblemFilter));
}

type Handler = (this: unknown, ...args: unknown[]) => unknown;

/** A decorated copy of `controller`. Decorating the class itself would leak into every other app in the process. */
export function withDecorators(controller: Type<object>, decorators: RouteOptions['controllerDecorators'] = []): Type {
  if (decorators.length === 0) return controller;
  const Copy = class extends controller {};
  Object.defineProperty(Copy, 'name', { value: controller.name });

  for (const name of Object.getOwnPropertyNames(controller.prototype)) {
    const original: unknown = Object.getOwnPropertyDescriptor(controller.prototype, name)?.value;
    if (typeof original !== 'function' || !Reflect.hasOwnMetadata('method', original)) continue;
    const handler: Handler = function (...args) {
      return (original as Handler).apply(this, args);
    };
    Object.defineProperty(handler, 'name', { value: name });
    for (const key of Reflect.getOwnMetadataKeys(original)) {
      Reflect.defineMetadata(key, Reflect.getOwnMetadata(key, original), handler);
    }
    const descriptor = { value: handler, writable: true, configurable: true };
    Object.defineProperty(
      Copy.prototype,
      name,
      Reflect.decorate(decorators as MethodDecorator[], Copy.prototype, name, descriptor),
    );
  }
  for (const decorator of decorators) {
    try {
      (decorator as ClassDecorator)(Copy);
    } catch (error) {
      // A decorator that is only for methods trips over the missing descriptor; it is on each handler already.
      if (!(error instanceof TypeError)) throw error;
    }
  }
  return Copy;
}
