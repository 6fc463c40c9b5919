import { oneLine, storableText } from '../common/text.js';

const LONGEST_TITLE = 300;
const LONGEST_DETAIL = 2000;
const LONGEST_OWN_MESSAGE = 100_000;

/** Something that an operator should hear about. */
export interface Notice {
  /** For programs, such as `install.down` or `task.failing`. */
  kind: string;
  /** One line for people. */
  title: string;
  detail?: string;
  /** `alert` when trouble begins, `recovery` when it ends, `info` for the rest. */
  level: 'alert' | 'recovery' | 'info';
  /** Ids and figures for programs. */
  data?: Record<string, unknown>;
  at: Date;
}

export interface NewNotice extends Omit<Notice, 'at' | 'level'> {
  /** Default `alert`. */
  level?: Notice['level'];
  /** Makes it a mail of its own to these addresses, which goes to no other channel. */
  mailTo?: readonly string[];
}

/** The notices that a channel gets at once, oldest first. */
export interface AlertMessage {
  /** The same when the same notices are delivered again. */
  id: string;
  title: string;
  /** All of the notices, as plain text. */
  text: string;
  notices: Notice[];
}

/** Bounded, and with a title that is safe in a header or a log line. */
export function toNotice({ kind, title, detail, level = 'alert', data, mailTo }: NewNotice, now: number): Notice {
  const longest = mailTo || level === 'info' ? LONGEST_OWN_MESSAGE : LONGEST_DETAIL;
  return {
    kind,
    level,
    title: storableText(oneLine(title), LONGEST_TITLE),
    detail: detail && storableText(detail, longest),
    data,
    at: new Date(now),
  };
}

export function toMessage(id: string, notices: Notice[]): AlertMessage {
  const [{ title, detail }, ...others] = notices as [Notice, ...Notice[]];
  if (others.length === 0) return { id, title, text: detail ? `${title}\n\n${detail}` : title, notices };
  // Details are indented, so that no line of one can pass for another notice.
  const entries = notices.map((notice) =>
    notice.detail ? `${notice.title}\n${notice.detail.replaceAll(/^/gm, '  ')}` : notice.title,
  );
  return { id, title: `${title} (and ${others.length} more)`, text: entries.join('\n\n'), notices };
}
