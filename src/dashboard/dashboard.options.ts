import type { CanActivate, ModuleMetadata, Type } from '@nestjs/common';
import { z } from 'zod';
import { accessShape, secretsOf } from '../admin/auth/access.options.js';
import { check } from '../common/check.js';
import { InvalidInputError } from '../common/errors.js';
import { label } from '../common/fields.js';
import type { RouteOptions } from '../http/controllers.js';

const SUBJECT = 'LazyCronDashboardModule';

const optionsSchema = z.strictObject({
  ...accessShape,
  /** Names the app on every page. */
  title: label(60).default('Lazy Cron'),
  /** Further entries for the navigation, such as the way back to the app. */
  links: z
    .array(
      z.strictObject({
        label: label(60),
        href: z.string().regex(/^(\/|https?:\/\/)/, { error: 'must be a path or an http URL' }),
      }),
    )
    .default([]),
});

export interface DashboardOptions extends z.input<typeof optionsSchema> {}
export type DashboardSettings = z.output<typeof optionsSchema>;

export type Guard = Type<CanActivate> | CanActivate;

/** Options that stand beside `useFactory`, because Nest needs them before any factory has run. */
export interface DashboardExtras extends RouteOptions, Pick<ModuleMetadata, 'imports'> {
  /** The app's own guard, or several that must all pass. `imports` provides what they inject. */
  guard?: Guard | Guard[];
}

export function checkDashboardOptions(given: DashboardOptions, guarded: boolean): DashboardSettings {
  if (given && 'guard' in given)
    throw new InvalidInputError(`${SUBJECT}: put guard beside useFactory, not in its result.`);
  const options = check(SUBJECT, optionsSchema, given);
  const secrets = [...secretsOf(options, 'password'), ...secretsOf(options, 'token')];
  if (secrets.length === 0 && !guarded) {
    throw new InvalidInputError(
      `${SUBJECT} needs a password, a token or a guard. If one comes from the environment, check that it is set.`,
    );
  }
  if (secrets.some(([role, secret]) => role === 'viewer' && [options.password, options.token].includes(secret))) {
    throw new InvalidInputError(`${SUBJECT}: a readOnly password or token must differ from those with full access.`);
  }
  if (options.identify && !guarded) throw new InvalidInputError(`${SUBJECT}: identify needs a guard.`);
  return options;
}
