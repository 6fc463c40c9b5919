import { DAY } from '../../common/duration.js';
import { count } from '../../common/text.js';
import type { SlotBucket } from '../../fleet/backups/capacity.policy.js';
import { Badge, Banner, Card, Empty, Folded, Pager, Table, WallTime } from '../ui/basics.js';
import { Axis, Bars, useHourTicks } from '../ui/charts.js';
import { elapsed, timeOfDay } from '../ui/format.js';
import { useView } from '../ui/view.js';
import { InstallLink } from './fleet-parts.js';
import { type Page, PAGE_SIZE } from './page.js';

export const backupsPage: Page = {
  path: 'backups',
  section: 'Fleet',
  menu: 'Backups',
  icon: 'M2 3h12v3H2zM3 6v7.5h10V6M6.5 9h3',
  live: true,
  async load({ ask, inputFor }) {
    const [{ plan, buckets, warning }, orders] = await Promise.all([
      ask('getBackupSlots'),
      ask('listOrders', { ...inputFor('listOrders'), kind: 'backup', limit: PAGE_SIZE }),
    ]);
    return {
      title: 'Backups',
      subtitle: `Every ${plan.every}, spread over ${plan.window ?? 'the whole day'} (${plan.timeZone}), unless an install has its own plan.`,
      body: (
        <>
          {warning && (
            <Banner tone="warn" title="They do not fit their window.">
              {warning}
            </Banner>
          )}
          <Slots buckets={buckets} />
          <Card title="Latest backups" flush>
            <Table
              label="Latest backups"
              rows={orders.items}
              keyOf={({ id }) => id}
              empty={
                <Empty title="No backup has been ordered yet">One that is a step of an update is not listed.</Empty>
              }
              columns={{
                Install: ({ installId, name }) => <InstallLink id={installId} name={name} />,
                Outcome: ({ status }) => <Badge state={status} />,
                Started: ({ createdAt }) => <WallTime at={createdAt} />,
                Took: ({ createdAt, closedAt }) => closedAt && elapsed(+closedAt - +createdAt),
                Log: ({ log }) => log && <Folded text={log} />,
              }}
            />
            <Pager next={orders.next} />
          </Card>
        </>
      ),
    };
  },
};

function Slots({ buckets }: { buckets: SlotBucket[] }) {
  const { timeZone } = useView();
  const ticks = useHourTicks(+buckets[0]!.from, DAY / buckets.length, buckets.length);
  const counts = buckets.map(({ backups }) => backups);
  const total = counts.reduce((sum, backups) => sum + backups, 0);
  const summary = `${count(total, 'backup')}, at most ${Math.max(...counts)} in a quarter of an hour`;
  const bars = buckets.map(({ from, backups }) => ({
    value: backups,
    tone: backups > 0 ? ('busy' as const) : ('idle' as const),
    title: `${timeOfDay(+from, timeZone)}: ${count(backups, 'backup')}`,
  }));
  return (
    <Card title="Slots in the next 24 hours" aside={total > 0 && <span class="muted">{summary}</span>}>
      {total > 0 ? (
        <div>
          <Bars bars={bars} label={summary} />
          <Axis ticks={ticks} />
        </div>
      ) : (
        <Empty title="No backup is planned" />
      )}
    </Card>
  );
}
