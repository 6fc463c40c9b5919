import { z } from 'zod';
import { callback, httpUrl, label } from '../common/fields.js';
import type { AlertMessage } from './notice.js';

const mailAddress = label(320).regex(/@/, { error: 'must be a mail address' });

/** One mail address or several in, a list out. */
export const recipientsField = z.union([mailAddress.transform((one) => [one]), z.array(mailAddress).min(1).max(50)]);

const webhookSchema = z.strictObject({
  url: httpUrl,
  /** Signs each request by the Standard Webhooks scheme. */
  secret: z
    .string()
    .trim()
    .refine((secret) => /^whsec_./.test(secret) && z.base64().safeParse(secret.slice('whsec_'.length)).success, {
      error: 'must be "whsec_" followed by base64, as from: echo whsec_$(openssl rand -base64 32)',
    })
    .optional(),
  /** The body's format. Default: `slack` for a URL at hooks.slack.com, else `standard`. */
  format: z.enum(['standard', 'slack']).optional(),
});

const smtpSchema = z.strictObject({
  /** Such as `smtps://user:password@mail.example.com`. Nodemailer's options may follow as a query. */
  url: z.url({ protocol: /^smtps?$/, error: 'must be an smtp:// or smtps:// URL' }),
  from: mailAddress,
  /** Who gets alerts. Without it, only mail that names its own recipients is sent. */
  to: recipientsField.optional(),
});

/** The `alerts` option of `LazyCronModule` and of `FleetModule`. */
export const alertsField = z
  .strictObject({
    /** Gets each message. If it throws, the message is delivered to it again later. */
    hook: callback<(message: AlertMessage) => unknown>().optional(),
    /** A URL to POST each message to. */
    webhook: z.union([httpUrl.transform((url): WebhookOptions => ({ url })), webhookSchema]).optional(),
    /** Needs the `nodemailer` package. */
    smtp: smtpSchema.optional(),
  })
  .optional();

export const alertsShape = {
  /** Where notices go. Default: the channels of `FleetModule`, if it has any, else the log. */
  alerts: alertsField,
};

export type Alerts = NonNullable<z.output<typeof alertsField>>;
export type WebhookOptions = z.output<typeof webhookSchema>;
export type SmtpOptions = z.output<typeof smtpSchema>;
