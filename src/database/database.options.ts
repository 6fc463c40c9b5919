import type { TlsOptions } from 'node:tls';
import { z } from 'zod';

const tlsField = z.custom<boolean | TlsOptions>((ssl) => typeof ssl === 'boolean' || typeof ssl === 'object', {
  error: 'must be a boolean or TLS options',
});

export const databaseShape = {
  /**
   * Where schedules are stored. Default: the server of the app's PostgreSQL DataSource, else `DATABASE_URL`, else
   * (outside production) embedded PostgreSQL in `.lazy-cron/`.
   */
  database: z
    .union([
      z.strictObject({
        url: z.string(),
        ssl: tlsField.optional(),
        /** Connections at most, two of them kept for claims and leases. Default 6. */
        poolSize: z.int().min(1).optional(),
      }),
      /** The name of one of the app's DataSources, whose connection settings are copied. */
      z.strictObject({ dataSource: z.string().min(1) }),
      /** A folder for embedded PostgreSQL, or `':memory:'`. */
      z.strictObject({ embedded: z.string().min(1) }),
    ])
    .optional(),
  /** The PostgreSQL schema for the package's tables. Apps that share a database each need their own. */
  schema: z
    .string()
    .regex(/^[a-z_][a-z\d_]{0,62}$/, { error: 'must be up to 63 lower-case letters, digits and underscores' })
    .default('lazy_cron'),
  /** Whether boot creates and upgrades the tables. With `false`, run `lazy-cron migrate` before each deploy. */
  migrate: z.boolean().default(true),
};

export type DatabaseOptions = z.output<z.ZodObject<typeof databaseShape>>;
