import type { ComponentChildren } from 'preact';
import { number, relative, wallTime, words } from './format.js';
import { useLink, useView } from './view.js';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'idle';

interface Parent {
  children?: ComponentChildren;
}

const TONES: Record<string, Tone> = Object.fromEntries(
  Object.entries({
    good: 'succeeded active updated up finished cleared open',
    bad: 'failed failing timed_out crashed revoked halted down expired rolled_back silent',
    warn: 'overdue interrupted suspended paused grace unreachable not_picked_up baking',
    busy: 'running queued due offered updating',
  }).flatMap(([tone, states]) => states.split(' ').map((state) => [state, tone as Tone])),
);

export const toneOf = (state: string): Tone => TONES[state] ?? 'idle';

export function Badge({ state, tone = toneOf(state) }: { state: string; tone?: Tone }) {
  return <span class={`badge ${tone}`}>{words(state)}</span>;
}

export function Time({ at, none = '–' }: { at: Date | null | undefined; none?: string }) {
  const { now, timeZone } = useView();
  if (!at) return <span class="muted">{none}</span>;
  return (
    <time dateTime={at.toISOString()} title={`${wallTime(+at, timeZone)} ${timeZone}`}>
      {relative(+at, now)}
    </time>
  );
}

export function WallTime({ at }: { at: Date }) {
  return <time dateTime={at.toISOString()}>{wallTime(+at, useView().timeZone)}</time>;
}

/** A line of lesser detail, if there is any. */
export const Note = ({ children }: Parent) => (children ? <small>{children}</small> : null);

export function Card({
  title,
  aside,
  flush,
  children,
}: Parent & { title?: string; aside?: ComponentChildren; flush?: boolean }) {
  return (
    <section class="card" data-key={title}>
      {title && (
        <header>
          <h2>{title}</h2>
          {aside && <div class="row">{aside}</div>}
        </header>
      )}
      {flush ? children : <div class="body">{children}</div>}
    </section>
  );
}

export function Empty({ title, children }: Parent & { title: string }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Banner({ tone, title, children }: Parent & { tone: Tone; title: string }) {
  return (
    <div class={`banner ${tone}`} data-key={title}>
      <strong>{title}</strong> {children}
    </div>
  );
}

export function Stat({
  label,
  value,
  tone,
  children,
}: Parent & { label: string; value: ComponentChildren; tone?: Tone | false }) {
  return (
    <div class="stat">
      <span>{label}</span>
      <strong class={tone || undefined}>{typeof value === 'number' ? number(value) : value}</strong>
      <Note>{children}</Note>
    </div>
  );
}

export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(of).map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value ?? <span class="muted">–</span>}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Copyable({ text }: { text: string }) {
  return (
    <div class="copyable">
      <code>{text}</code>
      <button type="button" data-copy>
        Copy
      </button>
    </div>
  );
}

/** Text of any length, folded to its first line. */
export function Folded({
  text,
  summary = text?.split('\n', 1)[0]!.slice(0, 90),
}: {
  text: string | null | undefined;
  summary?: string;
}) {
  if (!text || text === summary) return <>{text}</>;
  return (
    <details>
      <summary>{summary}</summary>
      <pre tabIndex={0}>{text}</pre>
    </details>
  );
}

interface TableProps<Row> {
  label: string;
  rows: Row[];
  /** By heading. One that starts with `_` is only read aloud. */
  columns: Record<string, (row: Row) => ComponentChildren>;
  headings?: Record<string, ComponentChildren>;
  /** A live update then replaces a row that has moved, so that no open form ends up on another. */
  keyOf?: (row: Row) => string | number;
  empty?: ComponentChildren;
}

export function Table<Row>({ label, rows, columns, headings, keyOf, empty }: TableProps<Row>) {
  if (rows.length === 0) return <>{empty}</>;
  const entries = Object.entries(columns);
  const shown = (name: string) => (name.startsWith('_') ? undefined : name);
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {entries.map(([name]) => (
              <th scope="col" data-label={shown(name)}>
                {headings?.[name] ?? shown(name) ?? <span class="unseen">{name.slice(1)}</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr data-key={keyOf?.(row)}>
              {entries.map(([name, cell]) => {
                const content = cell(row);
                return <td data-label={shown(name)}>{(content ?? false) !== false && <div>{content}</div>}</td>;
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** For a list that is read by cursor, which is in the query as `parameter`. */
export function Pager({
  next,
  parameter = 'after',
  children,
}: Parent & { next: string | undefined; parameter?: string }) {
  const link = useLink();
  const isLater = useView().query.has(parameter);
  if (!next && !isLater && !children) return null;
  return (
    <div class="pager">
      <span class="muted">{children}</span>
      {isLater && (
        <a class="button" href={link({ [parameter]: null })}>
          First page
        </a>
      )}
      {next && (
        <a class="button" href={link({ [parameter]: next })}>
          Next page
        </a>
      )}
    </div>
  );
}

/** Links that set one parameter. The first is the default. */
export function Tabs({ parameter, choices }: { parameter: string; choices: Record<string, string> }) {
  const link = useLink();
  const chosen = useView().query.get(parameter) ?? Object.values(choices)[0];
  return (
    <div class="tabs">
      {Object.entries(choices).map(([label, value]) => (
        <a href={link({ [parameter]: value, after: null })} aria-current={value === chosen ? 'true' : undefined}>
          {label}
        </a>
      ))}
    </div>
  );
}
