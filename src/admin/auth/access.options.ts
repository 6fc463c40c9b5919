import { z } from 'zod';
import { MINUTE } from '../../common/duration.js';
import { callback, duration } from '../../common/fields.js';
import type { Role } from './caller.js';

export const DASHBOARD_OPTIONS = Symbol('DASHBOARD_OPTIONS');

/** Anything but text is refused without being shown, since a PIN given as a number is a secret too. */
const secret = (min: number) =>
  z.preprocess(
    (given: string) => (typeof given === 'string' ? given : ''),
    z
      .string()
      .trim()
      .min(min, { error: `must be text of at least ${min} characters` }),
  );

const credentialsShape = {
  /** For people, on the sign-in page. Changing it ends their sessions. */
  password: secret(8).optional(),
  /** For programs, as `Authorization: Bearer <token>`. */
  token: secret(16).optional(),
};

export interface Identity {
  /** For the audit log. */
  name: string;
  role: Role;
}

export const accessShape = {
  ...credentialsShape,
  /** Credentials that can look, and change nothing. */
  readOnly: z.strictObject(credentialsShape).default({}),
  /** Who a request that `guard` has let in is. Default: an admin named `dashboard`. */
  identify: callback<(request: never) => Identity | Promise<Identity>>().optional(),
  /** How long a sign-in lasts. */
  sessionLifetime: duration({ min: MINUTE }).prefault('12h'),
};

export type AccessOptions = z.output<z.ZodObject<typeof accessShape>>;

/** Each role that has this kind of credential, with it. */
export function secretsOf(options: AccessOptions, kind: 'password' | 'token'): [Role, string][] {
  const given: [Role, string | undefined][] = [
    ['admin', options[kind]],
    ['viewer', options.readOnly[kind]],
  ];
  return given.filter((entry): entry is [Role, string] => entry[1] !== undefined);
}
