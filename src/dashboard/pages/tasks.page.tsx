import type { ResultOf } from '../../admin/api/admin.service.js';
import { COUNT_LIMIT } from '../../admin/task-overview.store.js';
import { count } from '../../common/text.js';
import { FAILURES } from '../../tasks/task-run.js';
import { Badge, Card, Empty, Note, Stat, Table, Time, toneOf } from '../ui/basics.js';
import { Bars } from '../ui/charts.js';
import { elapsed, number, words } from '../ui/format.js';
import { TextFilter } from '../ui/forms.js';
import { href } from '../ui/view.js';
import type { Page } from './page.js';
import { EnabledSwitch, IntervalControls, RunNow } from './task-controls.js';

type Task = ResultOf<'listTasks'>[number];

export const tasksPage: Page = {
  path: 'tasks',
  section: 'Scheduler',
  menu: 'Tasks',
  icon: 'M2 4l1.2 1.2L5.5 3M2 11l1.2 1.2L5.5 10M8 4h6M8 11.2h6',
  live: true,
  async load({ ask, query }) {
    const all = await ask('listTasks');
    const search = query.get('search')?.trim().toLowerCase() ?? '';
    const found = all.filter(({ name, source }) => `${name} ${source ?? ''}`.toLowerCase().includes(search));
    const [own, system] = [false, true].map((wanted) => found.filter((task) => task.system === wanted));
    const being = (...states: Task['state'][]) => all.filter(({ state }) => states.includes(state)).length;
    const troubled = being('failing', 'overdue');
    return {
      title: 'Tasks',
      actions: (
        <form role="search">
          <TextFilter name="search" label="Find a task" />
        </form>
      ),
      body: (
        <>
          <div class="stats">
            <Stat label="Tasks" value={all.length} />
            <Stat label="Running" value={being('running', 'queued')} />
            <Stat label="Failing or overdue" value={troubled} tone={troubled > 0 && 'bad'} />
            <Stat label="Held" value={being('held')} />
          </div>
          <Card title="Your tasks" flush>
            <TaskTable label="Your tasks" tasks={own!} />
            {own!.length === 0 &&
              (search ? (
                <Empty title="None of your tasks matches" />
              ) : (
                <Empty title="No tasks yet">
                  Put <code>@LazyTask({"{ every: '1h' }"})</code> on a method of any provider.
                </Empty>
              ))}
          </Card>
          {system!.length > 0 && (
            <Card title="Built in" flush>
              <TaskTable label="Built-in tasks" tasks={system!} />
            </Card>
          )}
        </>
      ),
    };
  },
};

function TaskTable({ label, tasks }: { label: string; tasks: Task[] }) {
  return (
    <Table
      label={label}
      rows={tasks}
      keyOf={({ name }) => name}
      columns={{
        Task: ({ name, source }) => (
          <>
            <a class="name" href={href('task', { name })}>
              {name}
            </a>
            <Note>{source}</Note>
          </>
        ),
        Schedule: ({ schedule, edited, stored }) => (
          <>
            {schedule}
            <Note>{edited.interval ? 'Edited' : storedWork(stored)}</Note>
          </>
        ),
        State: ({ state, note }) => (
          <>
            <Badge state={state} />
            <Note>{note}</Note>
          </>
        ),
        'Last run': ({ lastRun }) =>
          lastRun ? (
            <>
              <Time at={lastRun.startedAt} />
              <small class={`nowrap ${toneOf(lastRun.outcome)}`}>
                {words(lastRun.outcome)}, {elapsed(lastRun.durationMs)}
              </small>
            </>
          ) : (
            <span class="muted">Never</span>
          ),
        'Next run': ({ nextRunAt }) => <Time at={nextRunAt} />,
        Recent: ({ recent }) => recent.length > 0 && <Sparkline runs={recent} />,
        On: (task) => <EnabledSwitch task={task} />,
        _Actions: (task) => (
          <div class="row end">
            <IntervalControls task={task} />
            <RunNow task={task} />
          </div>
        ),
      }}
    />
  );
}

function storedWork({ schedules, pending, failed }: Task['stored']): string {
  return Object.entries({ stored: schedules, waiting: pending, failed })
    .filter(([, value]) => value > 0)
    .map(([what, value]) => `${number(value)}${value >= COUNT_LIMIT ? '+' : ''} ${what}`)
    .join(', ');
}

function Sparkline({ runs }: { runs: Task['recent'] }) {
  const failures = runs.filter(({ outcome }) => FAILURES.includes(outcome)).length;
  const bars = runs.toReversed().map(({ outcome, durationMs }) => ({
    value: durationMs,
    tone: toneOf(outcome),
    title: `${words(outcome)}, ${elapsed(durationMs)}`,
  }));
  return <Bars small slots={20} bars={bars} label={`${count(runs.length, 'recent run')}, ${failures} failed`} />;
}
