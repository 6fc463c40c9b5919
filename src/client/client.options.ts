import { z } from 'zod';
import { callback, httpUrl } from '../common/fields.js';
import { enrollSchema, type Facts, factsField, type License, type Order } from '../protocol/messages.js';
import { urlField, versionField } from '../protocol/messages.js';

/** An order, as a handler gets it. */
export interface ActiveOrder extends Order {
  /** For an update, the version that was running when it began. */
  previousVersion: string;
  /** Aborted when the head takes the order back, its time runs out, or the app shuts down. Stop working then. */
  signal: AbortSignal;
  /** Adds a line to the log that the head's operator sees. */
  log: (line: string) => void;
}

/** An `update` or `rollback` resolves with this when it takes effect only in the next process. */
export const RESTARTING = Symbol('RESTARTING');

export type OrderHandler = (order: ActiveOrder) => unknown;

export interface ClientLogger {
  log(message: string): void;
  warn(message: string): void;
}

/** An empty value is an environment variable that was not filled in. */
const secretField = z
  .string()
  .trim()
  .regex(/^[!-~]*$/, { error: 'must be exactly as the head gave it, with no spaces or special characters' })
  .transform((secret) => secret || undefined)
  .optional();

const orFunction = <Field extends z.ZodType>(field: Field) =>
  z.union([field, callback<() => z.input<Field> | Promise<z.input<Field>>>()]);

export const clientOptionsSchema = z
  .strictObject({
    /** The head's address, with its global prefix if it has one. */
    headUrl: httpUrl,
    /** The key from enrolment. With neither this nor `enroll`, the install is unlicensed and gets no orders. */
    key: secretField,
    /** Enrols with a token when there is no key yet, and keeps the key in `stateFile`. */
    enroll: z
      .strictObject({ token: secretField, name: enrollSchema.shape.name, nudgeUrl: enrollSchema.shape.nudgeUrl })
      .optional(),
    /** This install's own address, as it was enrolled. */
    url: urlField,
    /** The version that is running. */
    version: orFunction(versionField),
    /** Values to show the head's operator. */
    facts: z.union([factsField, callback<() => Facts | Promise<Facts>>()]).optional(),
    /** Makes a backup. It has succeeded if it resolves. Without it, the install is given no backup orders. */
    backup: callback<OrderHandler>().optional(),
    /** Installs `order.version`. It has succeeded if it resolves; see `RESTARTING` for one that ends in a restart. */
    update: callback<OrderHandler>().optional(),
    /** Runs after an update. The install is unhealthy if it throws, returns `false` or takes over two minutes. */
    healthCheck: callback<OrderHandler>().optional(),
    /** Goes back to `order.previousVersion` when `healthCheck` fails. */
    rollback: callback<OrderHandler>().optional(),
    /** Called when the head's answer about the licence differs from the last one. */
    onLicense: callback<(license: License) => unknown>().optional(),
    /** Keeps the open order and the licence over a restart. Default: a file in `.fleet-member/`. */
    stateFile: z.string().min(1).optional(),
    /** Default `true`, but `false` when `NODE_ENV` is `test`, so that a test suite never calls the real head. */
    enabled: z.boolean().optional(),
  })
  .refine(({ rollback, healthCheck }) => !rollback || healthCheck, {
    path: ['rollback'],
    error: 'needs a healthCheck, since it is called when that fails',
  });

export interface FleetClientOptions extends z.input<typeof clientOptionsSchema> {}
export type CheckedOptions = z.output<typeof clientOptionsSchema>;

export function isEnabled({ enabled }: Pick<FleetClientOptions, 'enabled'>): boolean {
  return enabled ?? process.env.NODE_ENV !== 'test';
}
