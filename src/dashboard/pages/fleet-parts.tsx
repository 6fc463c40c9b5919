import type { Alert } from '../../fleet/monitoring/alert.js';
import type { Rung } from '../../fleet/views/ladder.store.js';
import { Badge, Empty, Folded, Table, Time } from '../ui/basics.js';
import { href } from '../ui/view.js';

export function InstallLink({ id, name }: { id: string | null; name: string | null }) {
  return id ? (
    <a class="name" href={href('install', { id })}>
      {name ?? id}
    </a>
  ) : (
    <>{name ?? 'The head'}</>
  );
}

export function describeOrder({ kind, version, fromVersion }: Rung): string {
  return kind === 'backup' ? 'Backup' : `Update ${fromVersion ? `from ${fromVersion} ` : ''}to ${version}`;
}

export function AlertsTable({ alerts, none }: { alerts: Alert[]; none: string }) {
  return (
    <Table
      label="Alerts"
      rows={alerts}
      keyOf={({ id }) => id}
      empty={<Empty title={none} />}
      columns={{
        Concerns: ({ installId, name }) => <InstallLink id={installId} name={name} />,
        Alert: ({ kind, clearedAt }) => <Badge state={kind} tone={clearedAt ? 'idle' : 'bad'} />,
        Message: ({ message }) => <Folded text={message} />,
        Opened: ({ openedAt }) => <Time at={openedAt} />,
        ...(alerts.some(({ clearedAt }) => clearedAt) && {
          Cleared: ({ clearedAt }: Alert) => <Time at={clearedAt} />,
        }),
      }}
    />
  );
}
