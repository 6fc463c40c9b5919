import type { RunInProgress } from '../../admin/activity.store.js';
import type { RunRecord } from '../../scheduler/history/history.store.js';
import { RUN_OUTCOMES } from '../../tasks/task-run.js';
import { Badge, Banner, Card, Empty, Facts, Folded, Note, Pager, Table, Time, toneOf, WallTime } from '../ui/basics.js';
import { Bars } from '../ui/charts.js';
import { elapsed, words } from '../ui/format.js';
import { Action, Filter, inWords } from '../ui/forms.js';
import { type Page, PAGE_SIZE } from './page.js';
import { storedWork } from './stored-work.js';
import { EnabledSwitch, IntervalControls, RunNow } from './task-controls.js';

export const taskPage: Page = {
  path: 'task',
  section: 'Scheduler',
  parent: 'tasks',
  live: true,
  async load(visit) {
    const { ask, inputFor } = visit;
    const task = await ask('getTask', inputFor('getTask'));
    const { name, lastRun } = task;
    const [runs, stored] = await Promise.all([
      ask('listRuns', { ...inputFor('listRuns'), limit: PAGE_SIZE }),
      storedWork(visit, task),
    ]);
    return {
      title: name,
      subtitle: task.description,
      badges: <Badge state={task.state} />,
      actions: (
        <>
          <EnabledSwitch task={task} />
          {task.edited.enabled && (
            <Action operation="setEnabled" values={{ name, enabled: null }} label="Reset the switch" />
          )}
          <IntervalControls task={task} />
          <RunNow task={task} kind="primary" />
        </>
      ),
      body: (
        <>
          {task.note && (
            <Banner tone={task.state === 'held' ? 'warn' : 'bad'} title={`It is ${task.state}.`}>
              {task.note}
            </Banner>
          )}
          <Card>
            <Facts
              of={{
                Schedule: `${task.schedule}${task.edited.interval ? ' (edited)' : ''}`,
                'Time zone': task.timeZone,
                Source: task.source,
                'Last run': <Time at={lastRun?.startedAt} none="Never" />,
                'Next run': <Time at={task.nextRunAt} />,
              }}
            />
          </Card>
          {task.running.map((run) => (
            <Running run={run} />
          ))}
          {runs.items.length > 0 && (
            <div class="columns" data-key="charts">
              <Chart title="Duration" runs={runs.items} field="durationMs" />
              <Chart title="Lateness" runs={runs.items} field="latenessMs" />
            </div>
          )}
          {stored}
          <Card
            title="History"
            flush
            aside={
              <form class="row">
                <input type="hidden" name="name" value={name} />
                <Filter name="outcome" label="Outcome" choices={inWords(RUN_OUTCOMES)} />
                <button>Filter</button>
              </form>
            }
          >
            <History runs={runs.items} />
            <Pager next={runs.next} />
          </Card>
        </>
      ),
    };
  },
};

function Running({ run }: { run: RunInProgress }) {
  const aside = (
    <>
      <span class="muted">
        Started <Time at={run.startedAt} /> on {run.host}
      </span>
      {run.cancelRequested ? (
        <Badge state="cancelling" tone="warn" />
      ) : (
        <Action
          operation="cancelWork"
          values={{ id: run.id }}
          label="Cancel the run"
          kind="danger"
          explanation="Its signal is aborted. A handler that ignores the signal runs on."
        />
      )}
    </>
  );
  return (
    <div data-key={run.id}>
      <Card title={run.key === null ? 'Running' : `Running: ${run.key}`} aside={aside}>
        <pre tabIndex={0} data-tail>
          {run.output ?? 'No output yet.'}
        </pre>
      </Card>
    </div>
  );
}

function Chart({ title, runs, field }: { title: string; runs: RunRecord[]; field: 'durationMs' | 'latenessMs' }) {
  const sorted = runs.map((run) => run[field]).sort((a, b) => a - b);
  const summary = `median ${elapsed(sorted[sorted.length >> 1]!)}, worst ${elapsed(sorted.at(-1)!)}`;
  const bars = runs.toReversed().map(({ outcome, [field]: value }) => ({
    value,
    tone: field === 'durationMs' ? toneOf(outcome) : ('busy' as const),
    title: `${words(outcome)}, ${elapsed(value)}`,
  }));
  return (
    <Card title={title} aside={<span class="muted">{summary}</span>}>
      <Bars
        bars={bars}
        slots={Math.max(20, bars.length)}
        label={`${title} of the runs below, oldest first: ${summary}`}
      />
    </Card>
  );
}

function History({ runs }: { runs: RunRecord[] }) {
  return (
    <Table
      label="History"
      rows={runs}
      keyOf={({ id }) => id}
      empty={<Empty title="No runs to show" />}
      columns={{
        Started: ({ startedAt, key }) => (
          <>
            <WallTime at={startedAt} />
            <Note>{key}</Note>
          </>
        ),
        Outcome: ({ outcome, attempt }) => (
          <>
            <Badge state={outcome} />
            <Note>{attempt > 1 && `Attempt ${attempt}`}</Note>
          </>
        ),
        Took: ({ durationMs }) => elapsed(durationMs),
        'Late by': ({ latenessMs }) => elapsed(latenessMs),
        Trigger: ({ trigger, host }) => (
          <>
            {words(trigger)} <span class="muted">on {host}</span>
          </>
        ),
        Details: ({ error, output }) =>
          (error ?? output) && (
            <>
              <Folded text={error} />
              <Folded text={output} summary="Output" />
            </>
          ),
      }}
    />
  );
}
