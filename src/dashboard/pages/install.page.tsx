import { count } from '../../common/text.js';
import type { Probe } from '../../fleet/monitoring/probe.store.js';
import type { TimelineEntry } from '../../fleet/views/directory.service.js';
import type { Prospect } from '../../fleet/views/explainer.service.js';
import type { InstallInfo } from '../../fleet/views/install.view.js';
import { Badge, Banner, Card, Empty, Facts, Folded, Note, Table, Time, WallTime } from '../ui/basics.js';
import { Bars } from '../ui/charts.js';
import { elapsed, words } from '../ui/format.js';
import { Action } from '../ui/forms.js';
import { describeOrder } from './fleet-parts.js';
import { InstallActions, within } from './install-actions.js';
import { type Page, PAGE_SIZE } from './page.js';

const SHOWN_PROBES = 96;

export const installPage: Page = {
  path: 'install',
  section: 'Fleet',
  parent: 'installs',
  live: true,
  async load({ ask, inputFor }) {
    const install = await ask('getInstall', inputFor('getInstall'));
    const { id, product, cloneUrl, facts } = install;
    const [explanation, timeline, probes, rings] = await Promise.all([
      ask('explainInstall', { id }),
      ask('getInstallTimeline', { id, limit: PAGE_SIZE }),
      ask('listProbes', { id, limit: SHOWN_PROBES }),
      ask('listRings', { product }),
    ]);
    return {
      title: install.name,
      subtitle: (
        <a href={install.url} rel="noreferrer">
          {install.url}
        </a>
      ),
      badges: [<Badge state={install.status} />, ...install.alerts.map((kind) => <Badge state={kind} tone="bad" />)],
      body: (
        <>
          <div class="row" data-key="actions">
            <OwnActions {...install} />
            <InstallActions install={install} rings={rings} />
          </div>
          {cloneUrl && (
            <Banner tone="warn" title="Its key was used from another address.">
              If it has moved to {cloneUrl}, accept that. If that is a copy, rotate the key.
              <Action operation="acceptMove" values={{ id }} label="Accept the move" />
            </Banner>
          )}
          <Details {...install} />
          <div class="columns" data-key="prospects">
            <Gates title="Why is this not updating?" {...explanation.update} />
            <Gates title="Why is this not backing up?" {...explanation.backup} />
          </div>
          <Probes probes={probes} />
          {Object.keys(facts).length > 0 && (
            <Card title="What it reports">
              <Facts of={Object.fromEntries(Object.entries(facts).map(([name, value]) => [name, String(value)]))} />
            </Card>
          )}
          <Card title="Timeline" flush>
            <Table
              label="Timeline"
              rows={timeline}
              keyOf={({ type, at }) => `${type} ${+at}`}
              empty={<Empty title="Nothing has happened yet" />}
              columns={{
                When: ({ at }) => <WallTime at={at} />,
                What: (entry) => describe(entry).what,
                Details: (entry) => describe(entry).details,
              }}
            />
          </Card>
        </>
      ),
    };
  },
};

function OwnActions({ id, order, backups }: InstallInfo) {
  const { every, window, timeZone } = typeof backups === 'object' ? backups : {};
  return (
    <>
      {order && (
        <Action
          operation="freeSlot"
          values={{ id }}
          label="Free its slot"
          explanation="Its open order is cancelled. The install stops at its next report."
        />
      )}
      <Action operation="rotateKey" values={{ id }} fields={{ overlap: null }} label="Rotate the key" />
      <Action
        operation="editInstalls"
        values={{ ids: [id] }}
        label="Backup plan"
        fields={within('changes.backups', { every, window, timeZone })}
        explanation="Saving switches its backups on. What is left empty follows the fleet's plan."
      />
    </>
  );
}

function Details(install: InstallInfo) {
  return (
    <Card title="Details">
      <Facts
        of={{
          Version: install.version,
          Product: install.product,
          Ring: install.effectiveRing,
          Server: install.server,
          'Last seen': <Time at={install.lastSeenAt} none="Never" />,
          'Last backup': <Time at={install.lastBackupAt} none="Never" />,
          'Next backup': <Time at={install.nextBackupAt} />,
          Licence: (
            <>
              {words(install.license)}
              <Note>{install.licenseExpiresAt && <WallTime at={install.licenseExpiresAt} />}</Note>
            </>
          ),
          'Update window': `${install.maintenanceWindow ?? 'Any time'} ${install.timeZone ?? ''}`,
          'Pinned to': install.pinnedVersion,
          'Certificate expires': <Time at={install.health?.certificateExpiresAt} />,
          Tags: install.tags.join(', ') || null,
          Enrolled: <Time at={install.enrolledAt} />,
          Id: <code>{install.id}</code>,
        }}
      />
    </Card>
  );
}

function Gates({ title, summary, gates }: Prospect & { title: string }) {
  return (
    <Card title={title}>
      <p>
        <strong>{summary}</strong>
      </p>
      <ul class="gates">
        {gates.map(({ passes, text, clearsAt }) => (
          <li class={passes ? 'good' : 'warn'}>
            <span role="img" aria-label={passes ? 'Passes' : 'Holds it back'}>
              {passes ? '✓' : '✕'}
            </span>
            <span>
              {text}
              {clearsAt && (
                <Note>
                  Clears <Time at={clearsAt} />
                </Note>
              )}
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Probes({ probes }: { probes: Probe[] }) {
  const [last] = probes;
  if (!last)
    return (
      <Card title="Probes" flush>
        <Empty title="It has not been probed" />
      </Card>
    );
  const summary = `Up in ${probes.filter(({ up }) => up).length} of ${count(probes.length, 'probe')}`;
  const slowest = Math.max(...probes.map(({ latencyMs }) => latencyMs));
  const bars = probes.toReversed().map(({ up, latencyMs, error }) => ({
    value: up ? latencyMs : slowest,
    tone: up ? ('good' as const) : ('bad' as const),
    title: error ?? elapsed(latencyMs),
  }));
  return (
    <Card
      title="Probes"
      aside={
        <>
          <span class="muted">{summary}</span>
          <Badge state={last.up ? 'up' : 'down'} />
        </>
      }
    >
      <Bars bars={bars} slots={Math.max(SHOWN_PROBES / 2, bars.length)} label={summary} />
      <Note>
        Last probed <Time at={last.at} />: {last.error ?? `answered ${last.status} in ${elapsed(last.latencyMs)}`}
      </Note>
    </Card>
  );
}

function describe(entry: TimelineEntry) {
  if (entry.type === 'order') {
    const { order } = entry;
    return {
      what: (
        <>
          {describeOrder(order)} <Badge state={order.status} />
        </>
      ),
      details: <Folded text={order.log} />,
    };
  }
  if (entry.type === 'alert') {
    const { kind, message, clearedAt } = entry.alert;
    return { what: <Badge state={kind} tone={clearedAt ? 'idle' : 'bad'} />, details: <Folded text={message} /> };
  }
  const { action, actor, detail } = entry.audit;
  return {
    what: (
      <>
        {words(action)} <span class="muted">by {actor}</span>
      </>
    ),
    details: <Folded text={detail} />,
  };
}
