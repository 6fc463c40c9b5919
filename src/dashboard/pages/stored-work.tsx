import type { TaskSummary } from '../../admin/task-overview.service.js';
import { describeSchedule } from '../../calendar/describe.js';
import type { Page } from '../../common/page.js';
import { storableText } from '../../common/text.js';
import type { StoredWork } from '../../scheduler/stored/stored-work.store.js';
import { Badge, Card, Folded, Note, Pager, Table, Time } from '../ui/basics.js';
import { Action } from '../ui/forms.js';
import type { Visit } from './page.js';

const LIMIT = 20;

/** The cards for a task's failed one-offs, waiting one-offs and stored schedules, where it has any. */
export async function storedWork({ ask, query }: Visit, { name, stored }: TaskSummary) {
  const from = (parameter: string) => ({ name, limit: LIMIT, after: query.get(parameter) ?? undefined });
  const [failed, pending, schedules] = await Promise.all([
    stored.failed > 0 && ask('listDispatches', { ...from('failed'), status: 'failed' }),
    stored.pending > 0 && ask('listDispatches', from('pending')),
    stored.schedules > 0 && ask('listSchedules', from('schedules')),
  ]);
  return (
    <>
      {failed && <WorkCard title="Failed one-offs" parameter="failed" page={failed} />}
      {pending && <WorkCard title="Waiting one-offs" parameter="pending" page={pending} />}
      {schedules && <WorkCard title="Stored schedules" parameter="schedules" page={schedules} />}
    </>
  );
}

const nameOf = ({ key, id }: StoredWork) => key ?? `#${id}`;

function WorkCard({ title, parameter, page }: { title: string; parameter: string; page: Page<StoredWork> }) {
  const recurs = parameter === 'schedules';
  return (
    <Card title={title} flush>
      <Table
        label={title}
        rows={page.items}
        keyOf={({ id }) => id}
        columns={{
          Key: (work) => (
            <>
              {nameOf(work)}
              <Note>
                {work.every ? `Every ${work.every}` : work.cron && describeSchedule({ cron: work.cron })}{' '}
                {work.timeZone}
              </Note>
            </>
          ),
          State: ({ status, attempts }) => (
            <>
              <Badge state={status} />
              <Note>{attempts > 0 && `Attempt ${attempts}`}</Note>
            </>
          ),
          'Next run': ({ nextRunAt }) => <Time at={nextRunAt} />,
          Payload: ({ payload }) =>
            payload !== undefined && <Folded text={storableText(JSON.stringify(payload), 5000)} />,
          'Last error': ({ lastError }) => lastError && <Folded text={lastError} />,
          _Actions: (work) => (
            <div class="row end">{recurs ? <Unschedule work={work} /> : <OneOffActions work={work} />}</div>
          ),
        }}
      />
      <Pager next={page.next} parameter={parameter} />
    </Card>
  );
}

function Unschedule({ work: { name, key } }: { work: StoredWork }) {
  return (
    <Action
      operation="unschedule"
      values={{ name, key }}
      label="Remove"
      subject={key}
      kind="danger"
      explanation="It no longer runs, until the app stores it again."
    />
  );
}

function OneOffActions({ work }: { work: StoredWork }) {
  const common = { values: { id: work.id }, subject: nameOf(work) };
  if (work.status === 'running') return null;
  return (
    <>
      <Action operation="retryWork" {...common} label={work.status === 'failed' ? 'Retry' : 'Run now'} />
      <Action
        operation="cancelWork"
        {...common}
        label="Remove"
        kind="danger"
        explanation="It is deleted, with its payload."
      />
    </>
  );
}
