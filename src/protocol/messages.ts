import { z } from 'zod';
import { httpUrl, label } from '../common/fields.js';
import { storableText } from '../common/text.js';
import { KEY_FORMAT } from './keys.js';

/** `body` is in bytes, `facts` is a count, and the rest are in characters. */
export const LIMITS = {
  body: 64_000,
  id: 200,
  name: 200,
  version: 100,
  url: 2000,
  facts: 50,
  factName: 100,
  factValue: 500,
  log: 8000,
} as const;

export const ORDER_KINDS = ['backup', 'update'] as const;
const REPORT_STATUSES = ['running', 'succeeded', 'failed', 'rolled_back'] as const;
const LICENSE_STATUSES = ['active', 'grace', 'expired', 'suspended', 'unlicensed'] as const;

export type OrderKind = (typeof ORDER_KINDS)[number];
export type ReportStatus = (typeof REPORT_STATUSES)[number];
export type LicenseStatus = (typeof LICENSE_STATUSES)[number];

/** Trimmed, because a value read from a file usually ends in a line break. */
const line = (max: number) =>
  z
    .string()
    .trim()
    .check(...(label(max).def.checks as z.core.$ZodCheck<string>[]));

/** Many languages write a missing value as `null`. */
const optional = <Field extends z.ZodType>(field: Field) =>
  field
    .nullable()
    .transform((value) => value ?? undefined)
    .optional();

export const versionField = line(LIMITS.version);
export const nameField = line(LIMITS.name);
export const urlField = line(LIMITS.url).pipe(httpUrl).meta({ format: 'uri' });
const idField = line(LIMITS.id);

const factField = z.union(
  [z.string().transform((text) => storableText(text, LIMITS.factValue)), z.number(), z.boolean(), z.null()],
  { error: 'must be a string, a number, a boolean or null' },
);

export const factsField = z.union(
  [
    z
      .record(label(LIMITS.factName), factField)
      .refine((facts) => Object.keys(facts).length <= LIMITS.facts, `must have at most ${LIMITS.facts} entries`),
    // PHP writes an empty map as `[]`.
    z.tuple([]).transform((): Facts => ({})),
  ],
  { error: 'must be an object' },
);

export type Facts = Record<string, string | number | boolean | null>;

/** The end of a log says why it ended, so that is what is kept. */
export function logTail(log: string): string {
  return storableText(log.length > LIMITS.log ? `…${log.slice(1 - LIMITS.log)}` : log, LIMITS.log);
}

export const checkInSchema = z.object({
  version: versionField.describe('The version that the install runs.'),
  url: urlField.describe("The install's own address. It identifies clones, and never changes where nudges go."),
  accepts: optional(
    z
      .array(z.string())
      .max(20)
      .transform((kinds) => ORDER_KINDS.filter((kind) => kinds.includes(kind))),
  ).describe('The kinds of order that it can carry out. Default: backup and update. Unknown kinds are ignored.'),
  facts: optional(factsField).describe(
    `Up to ${LIMITS.facts} values to show the operator. Text is cut at ${LIMITS.factValue} characters.`,
  ),
});

export const orderSchema = z.object({
  id: idField,
  kind: z.enum(ORDER_KINDS),
  version: optional(z.string()).describe('The version to update to.'),
  url: optional(z.string()).describe('Where to download the release.'),
  sha256: optional(z.string()).describe("The download's SHA-256, in hexadecimal."),
  backupFirst: optional(z.boolean()).describe('Make a backup before updating.'),
});

export const licenseSchema = z.object({
  status: z.enum(LICENSE_STATUSES),
  expiresAt: z.iso.datetime({ offset: true }).nullable(),
});

export const checkInReplySchema = z.object({
  license: licenseSchema,
  latestVersion: z.string().nullable(),
  order: orderSchema.nullable().describe('The open order. It is repeated until it is closed.'),
  checkInAfterSeconds: z.number().min(0),
  serverTime: z.iso.datetime({ offset: true }),
});

export const reportSchema = z.object({
  orderId: idField,
  status: z.enum(REPORT_STATUSES),
  runner: optional(idField).describe('A random id. The first running report binds the order to it.'),
  version: optional(versionField).describe('The version that the install runs now.'),
  log: optional(z.string().transform(logTail)).describe(`The last ${LIMITS.log} characters are kept.`),
});

export const reportReplySchema = z.object({
  open: z.boolean().describe("Whether the order is still this runner's to work on."),
  expiresInSeconds: z.number().min(0).describe('Report again within this time, or stop working.'),
});

export const enrollSchema = z.object({
  token: idField,
  name: nameField,
  url: urlField,
  nudgeUrl: urlField
    .nullable()
    .optional()
    .describe('Default: url + /fleet/v1/nudge. null for an install that the head cannot reach.'),
  key: optional(z.string().regex(KEY_FORMAT, 'must be "lck_" and 32 random bytes in base64url')).describe(
    'The key to enrol with, which makes the request safe to repeat. Default: the head makes one.',
  ),
});

export const enrollReplySchema = z.object({ id: idField, key: idField });

/** RFC 9457. */
export const problemSchema = z.object({ type: z.string(), title: z.string(), status: z.int(), detail: z.string() });

export type CheckIn = z.output<typeof checkInSchema>;
export type CheckInReply = z.output<typeof checkInReplySchema>;
export type Order = z.output<typeof orderSchema>;
export type License = z.output<typeof licenseSchema>;
export type Report = z.output<typeof reportSchema>;
export type ReportReply = z.output<typeof reportReplySchema>;
export type Enrollment = z.output<typeof enrollSchema>;
export type EnrollReply = z.output<typeof enrollReplySchema>;
