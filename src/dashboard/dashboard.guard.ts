import { type CanActivate, type ExecutionContext, HttpStatus, Injectable } from '@nestjs/common';
import { Authenticator } from '../admin/auth/authenticator.service.js';
import type { Caller } from '../admin/auth/caller.js';
import { refuseCrossSite } from '../admin/auth/cross-site.js';
import type { AnyRequest } from '../http/exchange.js';
import { HttpProblem } from '../http/problem.filter.js';

const callers = new WeakMap<AnyRequest, Caller>();

/** Finds out who is asking. It leaves refusing a stranger to `callerOf`, since a page shows the sign-in form instead. */
@Injectable()
export class DashboardGuard implements CanActivate {
  constructor(private readonly authenticator: Authenticator) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const request = context.switchToHttp().getRequest<AnyRequest>();
    const caller = await this.authenticator.identify(context);
    // A browser never adds a token by itself.
    if (caller?.via !== 'token') refuseCrossSite(request);
    if (caller) callers.set(request, caller);
    return true;
  }
}

export function findCaller(request: AnyRequest): Caller | undefined {
  return callers.get(request);
}

export function callerOf(request: AnyRequest): Caller {
  const caller = findCaller(request);
  if (caller) return caller;
  const detail = 'Sign in, or send the token as "Authorization: Bearer <token>".';
  throw new HttpProblem(HttpStatus.UNAUTHORIZED, detail, { 'WWW-Authenticate': 'Bearer' });
}
