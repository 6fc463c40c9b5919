import { createHmac } from 'node:crypto';
import { HttpStatus, Inject, Injectable } from '@nestjs/common';
import { Clock } from '../../common/clock.js';
import { formatDuration, MINUTE, SECOND } from '../../common/duration.js';
import { type AnyRequest, rawRequest } from '../../http/exchange.js';
import { HttpProblem } from '../../http/problem.filter.js';
import { matchesSecret } from '../../http/secret.js';
import { type AccessOptions, DASHBOARD_OPTIONS, secretsOf } from './access.options.js';
import type { Role } from './caller.js';
import { LoginLimiter } from './login-limiter.js';
import { SecretStore } from './secret.store.js';

const COOKIE = 'lazy_cron_session';
const SESSION = new RegExp(String.raw`(?:^|;)\s*${COOKIE}=(\d+)\.([\w-]+)`, 'g');

/** With no `Path`, it belongs to the folder of the sign-in route, wherever a prefix or a proxy puts that. */
const cookie = (value: string, lifetime: number) =>
  `${COOKIE}=${value}; Max-Age=${Math.round(lifetime / SECOND)}; HttpOnly; SameSite=Lax`;

export const SIGNED_OUT = cookie('', 0);

/** Sign-ins by password. A session is a signed expiry, so replicas share it with nothing stored. */
@Injectable()
export class Sessions {
  private readonly limiter = new LoginLimiter();
  private readonly passwords: [Role, string][];

  constructor(
    @Inject(DASHBOARD_OPTIONS) private readonly options: AccessOptions,
    private readonly secret: SecretStore,
    private readonly clock: Clock,
  ) {
    this.passwords = secretsOf(options, 'password');
  }

  get offered(): boolean {
    return this.passwords.length > 0;
  }

  /** The `Set-Cookie` header of a new session. */
  async signIn(request: AnyRequest, given: string): Promise<string> {
    const address = request.ip ?? rawRequest(request).socket.remoteAddress ?? '';
    const now = this.clock.now();
    const wait = this.limiter.waitFor(address, now);
    if (wait > 0) {
      const detail = `Too many wrong passwords. Try again in ${formatDuration(Math.ceil(wait / MINUTE) * MINUTE)}.`;
      throw new HttpProblem(HttpStatus.TOO_MANY_REQUESTS, detail, { 'Retry-After': String(Math.ceil(wait / SECOND)) });
    }
    const match = this.passwords.find(([, password]) => matchesSecret(given.trim().normalize(), password.normalize()));
    if (!match) {
      this.limiter.failed(address, now);
      throw new HttpProblem(HttpStatus.UNAUTHORIZED, 'That is not the password.');
    }
    const { sessionLifetime } = this.options;
    const expiry = String(Math.round(now + sessionLifetime));
    const secure = request.headers.origin?.startsWith('https:') ? '; Secure' : '';
    return cookie(`${expiry}.${await this.sign(match[1], expiry)}`, sessionLifetime) + secure;
  }

  async roleOf(request: AnyRequest): Promise<Role | undefined> {
    for (const [, expiry, signature] of request.headers.cookie?.matchAll(SESSION) ?? []) {
      if (Number(expiry) <= this.clock.now()) continue;
      for (const [role, password] of this.passwords) {
        if (matchesSecret(signature, await this.sign(password, expiry!))) return role;
      }
    }
    return undefined;
  }

  /** Signed with the password alone, a cookie would be a way to test guesses at it, past the limit on sign-ins. */
  private async sign(password: string, expiry: string): Promise<string> {
    return createHmac('sha256', await this.secret.get())
      .update(`${expiry} ${password}`)
      .digest('base64url');
  }
}
