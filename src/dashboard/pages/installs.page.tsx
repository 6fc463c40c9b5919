import type { InputOf } from '../../admin/api/admin.service.js';
import { count } from '../../common/text.js';
import { ALERT_KINDS } from '../../fleet/monitoring/alert.js';
import type { InstallInfo } from '../../fleet/views/install.view.js';
import { Badge, Card, Empty, Note, Pager, Table, Time } from '../ui/basics.js';
import { number } from '../ui/format.js';
import { Action, actionOf, Filter, inWords, TextFilter, useMay } from '../ui/forms.js';
import { href, useLink, useView } from '../ui/view.js';
import { InstallLink } from './fleet-parts.js';
import { InstallActions, sharedSettings } from './install-actions.js';
import { type Page, PAGE_SIZE } from './page.js';

type InstallFilter = InputOf<'exportCsv'>;

const SORTS = { Install: 'name', Version: 'version', 'Last seen': 'lastSeenAt', 'Last backup': 'lastBackupAt' };

export const installsPage: Page = {
  path: 'installs',
  section: 'Fleet',
  menu: 'Installs',
  icon: 'M2.5 2.5h11v4.5h-11zM2.5 9h11v4.5h-11zM5 4.75h.01M5 11.25h.01',
  async load({ ask, inputFor }) {
    const query = inputFor('listInstalls');
    const filter = inputFor('exportCsv');
    const [{ items, next, total }, rings] = await Promise.all([
      ask('listInstalls', { ...query, limit: PAGE_SIZE }),
      ask('listRings', inputFor('listRings')),
    ]);
    const skipped = Number(query.after ?? 0);
    const isFiltered = Object.keys(filter).length > 0;
    return {
      title: 'Installs',
      subtitle: `${count(total, 'install')}${isFiltered ? ' found' : ''}`,
      actions: <Transfers filter={filter} rings={rings} />,
      body: (
        <Card flush>
          <Filters filter={filter} rings={rings} />
          {items.length > 0 && <Selection filter={filter} total={total} rings={rings} />}
          <InstallTable installs={items} />
          {items.length === 0 &&
            (isFiltered ? (
              <Empty title="No install matches" />
            ) : (
              <Empty title="No installs yet">
                Enrol one, import a list, or <a href="enrolment">let them enrol with a token</a>.
              </Empty>
            ))}
          <Pager next={next}>
            {items.length > 0 && `${number(skipped + 1)}–${number(skipped + items.length)} of ${number(total)}`}
          </Pager>
        </Card>
      ),
    };
  },
};

function Transfers({ filter, rings }: { filter: InstallFilter; rings: string[] }) {
  return (
    <>
      {useMay('exportCsv') && (
        <a class="button" href={href('api/fleet/installs/export', filter)}>
          Export
        </a>
      )}
      <Action
        operation="importCsv"
        label="Import"
        extra={
          <button formAction={actionOf('previewCsv')} data-stay>
            Check
          </button>
        }
        explanation="A CSV file with the columns name and url, and any others that an export has. Every row is enrolled, or none."
      >
        <label class="field">
          CSV file
          <input type="file" accept=".csv,.tsv,.txt,text/csv" required />
        </label>
      </Action>
      <Action
        operation="enrollInstall"
        label="Enrol"
        kind="primary"
        changesOnly
        choices={{ ring: rings }}
        fields={{ name: null, url: null, product: null, version: null, ...sharedSettings() }}
      />
    </>
  );
}

function Filters({ filter, rings }: { filter: InstallFilter; rings: string[] }) {
  const { query } = useView();
  return (
    <form class="toolbar" role="search">
      <TextFilter name="search" label="Name, URL or id" />
      <TextFilter name="version" label="Version" />
      <TextFilter name="server" label="Server" />
      <TextFilter name="tag" label="Tag" />
      <Filter name="ring" label="Ring" choices={Object.fromEntries(rings.map((ring) => [ring, ring]))} />
      <Filter name="status" label="Status" choices={inWords(['active', 'suspended', 'revoked'])} />
      <Filter name="alert" label="Alerts" choices={{ true: 'Any open alert', ...inWords(ALERT_KINDS) }} />
      {['product', 'below', 'sort', 'descending'].map(
        (name) => query.has(name) && <input type="hidden" name={name} value={query.get(name)!} />,
      )}
      <button>Filter</button>
      {Object.keys(filter).length > 0 && <a href="installs">Clear</a>}
    </form>
  );
}

function Selection({ filter, total, rings }: { filter: InstallFilter; total: number; rings: string[] }) {
  if (!useMay('editInstalls')) return null;
  return (
    <div class="toolbar selection">
      <label>
        <input type="checkbox" data-tick-page /> This page
      </label>
      <label>
        <input type="checkbox" data-filter={JSON.stringify(filter)} data-total={total} /> All {number(total)}
      </label>
      <div class="row">
        <InstallActions rings={rings} />
      </div>
    </div>
  );
}

function InstallTable({ installs }: { installs: InstallInfo[] }) {
  const link = useLink();
  const { query } = useView();
  const selectable = useMay('editInstalls');
  const descending = query.get('descending') === 'true';
  const headings = Object.entries(SORTS).map(([label, sort]) => {
    const isActive = sort === (query.get('sort') ?? 'name');
    const target = link({ sort, descending: (isActive && !descending) || null, after: null });
    return [
      label,
      <a href={target}>
        {label}
        {isActive && (descending ? ' ↓' : ' ↑')}
      </a>,
    ] as const;
  });
  return (
    <Table
      label="Installs"
      rows={installs}
      keyOf={({ id }) => id}
      headings={Object.fromEntries(headings)}
      columns={{
        Install: ({ id, name, url }) => (
          <div class="ticked">
            {selectable && <input type="checkbox" data-id={id} aria-label={`Select ${name}`} />}
            <div>
              <InstallLink id={id} name={name} />
              <Note>{url}</Note>
            </div>
          </div>
        ),
        Version: ({ version, pinnedVersion }) => (
          <>
            {version ?? '–'}
            <Note>{pinnedVersion && `Pinned to ${pinnedVersion}`}</Note>
          </>
        ),
        Ring: ({ effectiveRing, server }) => (
          <>
            {effectiveRing}
            <Note>{server}</Note>
          </>
        ),
        State: ({ status, order, alerts }) => (
          <div class="row wrap">
            {order ? (
              <Badge state={order.kind === 'update' ? 'updating' : 'backing_up'} tone="busy" />
            ) : (
              <Badge state={status} />
            )}
            {alerts.map((kind) => (
              <Badge state={kind} tone="bad" />
            ))}
          </div>
        ),
        'Last seen': ({ lastSeenAt }) => <Time at={lastSeenAt} none="Never" />,
        'Last backup': ({ lastBackupAt }) => <Time at={lastBackupAt} none="Never" />,
      }}
    />
  );
}
