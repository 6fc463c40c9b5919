import { count } from '../../common/text.js';
import { DEFAULT_PRODUCT } from '../../fleet/releases/release.js';
import type { Overview } from '../../fleet/views/overviews.service.js';
import { Badge, Card, Empty, Note, Stat, Table, Time } from '../ui/basics.js';
import { Meter } from '../ui/charts.js';
import { number } from '../ui/format.js';
import { Action } from '../ui/forms.js';
import { href } from '../ui/view.js';
import { AlertsTable, describeOrder, InstallLink } from './fleet-parts.js';
import type { Page } from './page.js';

const SHOWN_VERSIONS = 12;

export const fleetPage: Page = {
  path: 'fleet',
  section: 'Fleet',
  menu: 'Overview',
  icon: 'M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z',
  live: true,
  async load({ ask }) {
    const [overview, open] = await Promise.all([ask('getOverview'), ask('listAlerts', { open: true, limit: 8 })]);
    const { installs, slots, backups, alerts } = overview;
    return {
      title: 'Fleet overview',
      body: (
        <>
          <div class="stats">
            <Stat label="Installs" value={installs.total}>
              {number(installs.suspended)} suspended, {number(installs.revoked)} revoked
            </Stat>
            <Stat label="Slots in use" value={`${slots.holders.length} of ${slots.runCap}`}>
              {number(slots.waiting)} in line
            </Stat>
            <Stat
              label="Backed up in 24 hours"
              value={`${number(backups.doneInLastDay)} of ${number(backups.planned)}`}
            >
              {number(backups.failing)} failing, {number(backups.overdue)} overdue
            </Stat>
            <Stat label="Open alerts" value={alerts.open} tone={alerts.open > 0 && 'bad'} />
          </div>
          <div class="columns">
            <Versions {...overview} />
            <Slots {...slots} />
          </div>
          <Card title="Open alerts" flush aside={<a href="alerts">All alerts</a>}>
            <AlertsTable alerts={open.items} none="No alert is open" />
          </Card>
        </>
      ),
    };
  },
};

function Versions({ versions, installs: { total } }: Overview) {
  const commonest = new Set(versions.toSorted((a, b) => b.installs - a.installs).slice(0, SHOWN_VERSIONS));
  return (
    <Card title="Versions">
      {total === 0 && (
        <Empty title="No installs yet">
          <a href="installs">Enrol one, or import a list.</a>
        </Empty>
      )}
      {versions
        .filter((each) => commonest.has(each))
        .map(({ product, version, installs }) => {
          const isNewest = versions.find((each) => each.product === product)!.version === version;
          const name = `${product === DEFAULT_PRODUCT ? '' : `${product} `}${version ?? 'Unknown'}`;
          return (
            <div class="share">
              {version === null ? <span>{name}</span> : <a href={href('installs', { product, version })}>{name}</a>}
              <Meter
                total={total}
                parts={[
                  { name: 'installs', value: installs, tone: version === null ? 'idle' : isNewest ? 'good' : 'busy' },
                ]}
              />
              <span>{number(installs)}</span>
            </div>
          );
        })}
      <Note>
        {versions.length > commonest.size && `And ${count(versions.length - commonest.size, 'rarer version')}.`}
      </Note>
    </Card>
  );
}

function Slots({ holders, runCap, runCapOverridden }: Overview['slots']) {
  const setCap = (
    <Action
      operation="setRunCap"
      fields={{ runCap: runCapOverridden ? runCap : null }}
      label="Change the cap"
      explanation={`At most this many installs update or back up at once. It is ${runCap} now.`}
    />
  );
  return (
    <Card title="Slots" flush aside={setCap}>
      <Table
        label="Slots in use"
        rows={holders}
        keyOf={({ id }) => id}
        empty={<Empty title="Every slot is free" />}
        columns={{
          Install: (order) => (
            <>
              <InstallLink id={order.installId} name={order.name} />
              <Note>{describeOrder(order)}</Note>
            </>
          ),
          State: ({ status }) => <Badge state={status} />,
          Since: ({ createdAt }) => <Time at={createdAt} />,
        }}
      />
    </Card>
  );
}
