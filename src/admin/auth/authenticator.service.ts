import { type CanActivate, type ExecutionContext, HttpException, Inject, Injectable } from '@nestjs/common';
import { isObservable, lastValueFrom } from 'rxjs';
import { z } from 'zod';
import { check } from '../../common/check.js';
import { label } from '../../common/fields.js';
import { type AnyRequest, bearerToken } from '../../http/exchange.js';
import { matchesSecret } from '../../http/secret.js';
import { type AccessOptions, DASHBOARD_OPTIONS, secretsOf } from './access.options.js';
import { type Caller, ROLES } from './caller.js';
import { Sessions } from './sessions.service.js';

export const APP_GUARDS = Symbol('APP_GUARDS');

export interface AppGuards {
  guards: CanActivate[];
  /** Whether the routes carry `controllerDecorators`. */
  decorated: boolean;
}

const identitySchema = z.object({ name: label(200), role: z.enum(ROLES) });

class Undecorated {}
function undecorated(): void {}

/** Finds out who is asking. A token, a session or the app's guard is each enough. */
@Injectable()
export class Authenticator {
  constructor(
    @Inject(DASHBOARD_OPTIONS) private readonly options: AccessOptions,
    @Inject(APP_GUARDS) private readonly app: AppGuards,
    private readonly sessions: Sessions,
  ) {}

  async identify(context: ExecutionContext): Promise<Caller | undefined> {
    const request = context.switchToHttp().getRequest<AnyRequest>();
    const given = bearerToken(request);
    const [tokenRole] = secretsOf(this.options, 'token').find(([, token]) => matchesSecret(given, token)) ?? [];
    if (tokenRole) return { name: 'api', role: tokenRole, via: 'token' };
    const role = await this.sessions.roleOf(request);
    if (role) return { name: 'dashboard', role, via: 'password' };

    if (this.app.guards.length === 0 || !(await this.guardsAdmit(context))) return undefined;
    const { identify = () => ({ name: 'dashboard', role: 'admin' }) } = this.options;
    return { ...check('The result of identify', identitySchema, await identify(request as never)), via: 'guard' };
  }

  /**
   * The `Public()` that gets these routes past the app's global guard would also get anyone past `guard`. So the
   * guards must admit the request both with the decorators, which may name a role, and without.
   */
  private async guardsAdmit(context: ExecutionContext): Promise<boolean> {
    const bare = Object.create(context, {
      getClass: { value: () => Undecorated },
      getHandler: { value: () => undecorated },
    }) as ExecutionContext;
    try {
      for (const each of this.app.decorated ? [bare, context] : [context]) {
        for (const guard of this.app.guards) {
          const verdict = await guard.canActivate(each);
          if (!(isObservable(verdict) ? await lastValueFrom(verdict, { defaultValue: false }) : verdict)) return false;
        }
      }
      return true;
    } catch (error) {
      if (error instanceof HttpException) return false;
      throw error;
    }
  }
}
