import { formatDuration, SECOND } from '../common/duration.js';
import { importPeer } from '../common/optional-peer.js';
import { storableText } from '../common/text.js';
import { settlesWithin } from '../common/timers.js';
import { requestOk } from '../outbound/request.js';
import { webhookHeaders } from '../protocol/signing.js';
import type { Alerts, SmtpOptions, WebhookOptions } from './alerts.options.js';
import type { AlertMessage } from './notice.js';

export const DELIVERY_TIMEOUT = 30 * SECOND;
const SMTP_STEP_TIMEOUT = 10 * SECOND;
/** Slack cuts a message at 40,000 characters, and escaping can make ours five times as long. */
const LONGEST_FOR_SLACK = 8000;

export type ChannelName = keyof Alerts;

export const loadMailer = () => importPeer('alerts.smtp', 'nodemailer', () => import('nodemailer'));

/** The channels that get the notices which name no recipients. */
export function alertChannels({ hook, webhook, smtp }: Alerts): ChannelName[] {
  return [hook && ('hook' as const), webhook && ('webhook' as const), smtp?.to && ('smtp' as const)].filter(
    (name) => name !== undefined,
  );
}

/** Resolves once the channel has taken the message. `recipients` is empty for the channel's own. */
export async function deliver(alerts: Alerts, channel: ChannelName, message: AlertMessage, recipients: string) {
  const sending = Promise.try(() => {
    if (channel === 'hook') return alerts.hook!(message);
    return channel === 'webhook' ? post(alerts.webhook!, message) : mail(alerts.smtp!, message, recipients);
  });
  if (!(await settlesWithin(sending, DELIVERY_TIMEOUT, { keepAlive: false }))) {
    throw new Error(`no answer within ${formatDuration(DELIVERY_TIMEOUT)}`);
  }
  await sending;
}

function post({ url, secret, format }: WebhookOptions, message: AlertMessage): Promise<void> {
  const isSlack = format ? format === 'slack' : new URL(url).hostname === 'hooks.slack.com';
  const body = JSON.stringify(
    isSlack ? slackBody(message) : { type: 'lazy-cron.alerts', timestamp: message.notices[0]!.at, data: message },
  );
  const headers = secret
    ? webhookHeaders([secret], message.id, body, Date.now())
    : { 'content-type': 'application/json', 'webhook-id': message.id };
  return requestOk(url, { headers, body });
}

/** Escaped, so that an install named `<!channel>` mentions nobody. */
function slackBody({ text }: AlertMessage) {
  const cut = storableText(text, LONGEST_FOR_SLACK);
  return { text: cut.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'), mrkdwn: false };
}

async function mail({ url, from, to }: SmtpOptions, { title, text }: AlertMessage, recipients: string): Promise<void> {
  const transport = (await loadMailer()).createTransport({
    url,
    dnsTimeout: SMTP_STEP_TIMEOUT,
    connectionTimeout: SMTP_STEP_TIMEOUT,
    greetingTimeout: SMTP_STEP_TIMEOUT,
    socketTimeout: DELIVERY_TIMEOUT,
  });
  try {
    const headers = { 'Auto-Submitted': 'auto-generated' };
    await transport.sendMail({ from, to: recipients || to, subject: title, text, headers });
  } finally {
    transport.close();
  }
}
