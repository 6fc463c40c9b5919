import type { VNode } from 'preact';
import { render } from 'preact-render-to-string';
import type { OperationName, ResultOf } from '../admin/api/admin.service.js';
import { count } from '../common/text.js';
import { writeCsv } from '../fleet/members/csv.js';
import { Copyable, Table } from './ui/basics.js';

/** What the page's script does once an operation has succeeded. */
interface Outcome {
  notice?: string;
  failed?: boolean;
  /** Shown in a dialog, and dropped when that closes. */
  html?: string;
  go?: string;
}

const SHOWN_ROWS = 100;

function dialog(title: string, body: VNode): Outcome {
  return {
    html: render(
      <>
        <h2 id="result-title">{title}</h2>
        {body}
      </>,
    ),
  };
}

const shownOnce = (what: string, secret: string) =>
  dialog(
    `Copy the ${what} now`,
    <>
      <p>It is shown only this once. The head keeps nothing but its hash.</p>
      <Copyable text={secret} />
    </>,
  );

const Ignored = ({ columns }: { columns: string[] }) =>
  columns.length > 0 && <p>Ignored columns: {columns.join(', ')}</p>;

const changed =
  (what: string) =>
  ({ installs }: { installs: number }) => ({ notice: `${count(installs, 'install')} ${what}.` });

const STARTED = {
  succeeded: 'The run succeeded.',
  failed: 'The run failed:',
  running: 'The run has started.',
  busy: 'It is running already.',
  due: 'It is due now, in a process that has its handler.',
};

const OUTCOMES: { [Name in OperationName]?: (result: ResultOf<Name>) => Outcome } = {
  runTask: ({ status, message = '' }) => ({
    notice: `${STARTED[status]} ${message.split('\n', 1)[0]!.slice(0, 200)}`.trim(),
    failed: status === 'failed',
  }),
  cancelWork: () => ({ notice: 'Cancelled.' }),
  retryWork: () => ({ notice: 'It is due again.' }),
  publishRelease: ({ product, version }) => ({ go: `rollout?${new URLSearchParams({ product, version }).toString()}` }),
  enrollInstall: ({ key }) => shownOnce('key', key),
  rotateKey: ({ key }) => shownOnce('key', key),
  createToken: ({ token }) => shownOnce('token', token),
  editInstalls: changed('changed'),
  backUpInstalls: changed('put in line for a backup'),
  retryInstalls: changed('will be tried again'),
  skipVersion: changed('will skip that version'),
  suspendInstalls: changed('suspended'),
  unsuspendInstalls: changed('no longer suspended'),
  revokeInstalls: changed('revoked'),
  removeInstalls: () => ({ go: 'installs' }),
  previewCsv: ({ installs, problems, ignoredColumns }) =>
    dialog(
      problems.length > 0
        ? `${count(problems.length, 'row')} to fix`
        : `${count(installs.length, 'install')} ready to import`,
      <>
        <Ignored columns={ignoredColumns} />
        {problems.length > 0 ? (
          <ul>
            {problems.slice(0, SHOWN_ROWS).map(({ message }) => (
              <li>{message}</li>
            ))}
          </ul>
        ) : (
          <Table
            label="Rows"
            rows={installs.slice(0, SHOWN_ROWS)}
            columns={{ Row: ({ row }) => row, Name: ({ name }) => name, URL: ({ url }) => url }}
          />
        )}
      </>,
    ),
  importCsv: ({ installs, ignoredColumns }) => {
    const csv = writeCsv([
      ['id', 'name', 'url', 'key'],
      ...installs.map(({ id, name, url, key }) => [id, name, url, key]),
    ]);
    return dialog(
      `${count(installs.length, 'install')} enrolled`,
      <>
        <p>Download their keys now. They are offered only this once.</p>
        <Ignored columns={ignoredColumns} />
        <button type="button" class="primary" data-download="keys.csv" data-text={csv}>
          Download keys.csv
        </button>
      </>,
    );
  },
};

export function outcomeOf<Name extends OperationName>(name: Name, result: ResultOf<Name>): Outcome {
  return OUTCOMES[name]?.(result) ?? { notice: 'Saved.' };
}
