import { Card, Empty, Folded, Pager, Table, Tabs, WallTime } from '../ui/basics.js';
import { words } from '../ui/format.js';
import { href } from '../ui/view.js';
import { AlertsTable } from './fleet-parts.js';
import { type Page, PAGE_SIZE } from './page.js';

export const alertsPage: Page = {
  path: 'alerts',
  section: 'Fleet',
  menu: 'Alerts',
  icon: 'M8 2.2l6.3 11H1.7zM8 6.5v3M8 11.4h.01',
  live: true,
  async load({ ask, inputFor }) {
    const query = { open: true, ...inputFor('listAlerts'), limit: PAGE_SIZE };
    const { items, next } = await ask('listAlerts', query);
    return {
      title: 'Alerts',
      subtitle: 'An alert clears by itself when its cause is gone.',
      actions: <Tabs parameter="open" choices={{ Open: 'true', Cleared: 'false' }} />,
      body: (
        <Card flush>
          <AlertsTable alerts={items} none={query.open ? 'No alert is open' : 'No alert has cleared'} />
          <Pager next={next} />
        </Card>
      ),
    };
  },
};

export const auditPage: Page = {
  path: 'audit',
  section: 'Fleet',
  menu: 'Audit log',
  icon: 'M3.5 2h9v12h-9zM6 5.5h4M6 8h4M6 10.5h2',
  async load({ ask, inputFor, query }) {
    const { items, next } = await ask('listAudit', { ...inputFor('listAudit'), limit: PAGE_SIZE });
    return {
      title: 'Audit log',
      subtitle: 'What operators and the head did to the fleet. Pick an actor or an action to see only those.',
      actions: query.size > 0 && (
        <a class="button" href="audit">
          Show all
        </a>
      ),
      body: (
        <Card flush>
          <Table
            label="Audit log"
            rows={items}
            empty={<Empty title="Nothing is recorded" />}
            columns={{
              When: ({ at }) => <WallTime at={at} />,
              Actor: ({ actor }) => <a href={href('audit', { actor })}>{actor}</a>,
              Action: ({ action }) => <a href={href('audit', { action })}>{words(action)}</a>,
              Details: ({ detail }) => <Folded text={detail} />,
              _Install: ({ installId }) =>
                installId && (
                  <a class="nowrap" href={href('install', { id: installId })}>
                    Open the install
                  </a>
                ),
            }}
          />
          <Pager next={next} />
        </Card>
      ),
    };
  },
};
