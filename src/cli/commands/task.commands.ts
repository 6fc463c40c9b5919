import { z } from 'zod';
import { TaskOverview, type TaskSummary } from '../../admin/task-overview.service.js';
import { COUNT_LIMIT } from '../../admin/task-overview.store.js';
import { check } from '../../common/check.js';
import { formatDuration } from '../../common/duration.js';
import { printable } from '../../common/text.js';
import { KnownTasks } from '../../scheduler/declared/known-tasks.service.js';
import type { HistoryQuery, RunRecord } from '../../scheduler/history/history.store.js';
import { LazyCron } from '../../scheduler/lazy-cron.service.js';
import type { Mode } from '../../settings/mode.js';
import { Settings } from '../../settings/settings.service.js';
import type { Command } from '../command.js';
import { firstLine, relativeTime, table } from '../format.js';

function storedWork({ stored }: TaskSummary): string {
  const counts = Object.entries(stored).filter(([, count]) => count > 0);
  return counts.map(([what, count]) => `${count}${count >= COUNT_LIMIT ? '+' : ''} ${what}`).join(', ');
}

const list: Command = {
  name: 'list',
  summary: 'Show each task: its schedule, last run, next run, and why it is held.',
  withoutDatabase: 'pretend',
  async run({ app }) {
    const tasks = await app.get(TaskOverview).list();
    const rows = tasks.map((task) => [
      task.name,
      task.schedule + (task.edited.interval ? ' (edited)' : ''),
      task.state,
      task.lastRun && `${task.lastRun.outcome} ${relativeTime(task.lastRun.startedAt)}`,
      relativeTime(task.nextRunAt),
      [task.note, storedWork(task)].filter(Boolean).join(' '),
    ]);
    const { mode, timeZone } = app.get(Settings);
    const text = table(['task', 'schedule', 'state', 'last run', 'next run', 'note'], rows);
    return { data: tasks, text: `${text}\n\nMode: ${mode}. Time zone: ${timeZone}.` };
  },
};

function runInFull({ name, startedAt, outcome, output, error }: RunRecord): string {
  const lines = printable(`${output ?? ''}${error ?? ''}`)
    .trimEnd()
    .split('\n');
  return [`${startedAt.toISOString()} ${name} ${outcome}`, ...lines.map((line) => `  ${line}`)].join('\n');
}

const history: Command = {
  name: 'history',
  args: '[task]',
  summary: 'Show the latest runs, newest first.',
  flags: {
    limit: { type: 'string', value: 'count', default: '20', help: 'How many (default 20)' },
    outcome: { type: 'string', value: 'outcome', help: 'Only those that ended so, such as failed' },
    output: { type: 'boolean', help: 'Show what each logged, and its whole error' },
  },
  async run({ app, args: [name], flags }) {
    const outcome = flags.outcome as HistoryQuery['outcome'];
    const { items } = await app.get(LazyCron).history({ name, outcome, limit: Number(flags.limit) });
    if (name && items.length === 0) await app.get(KnownTasks).require(name);
    if (items.length === 0) return { data: items, text: 'No runs.' };
    if (flags.output) return { data: items, text: items.map(runInFull).join('\n') };
    const rows = items.map((run) => [
      run.startedAt.toISOString().replace(/\.\d+/, ''),
      run.key ? `${run.name} (${run.key})` : run.name,
      run.outcome,
      formatDuration(run.durationMs, 2),
      formatDuration(run.latenessMs, 2),
      run.trigger,
      run.host,
      firstLine(run.error),
    ]);
    return {
      data: items,
      text: table(['started', 'task', 'outcome', 'took', 'late', 'trigger', 'host', 'note'], rows),
    };
  },
};

function switchCommand(name: string, enabled: boolean): Command {
  return {
    name,
    args: '<task>',
    summary: `Switch a task ${enabled ? 'on' : 'off'} in every process, until it is reset.`,
    async run({ app, args: [task] }) {
      await app.get(LazyCron).setEnabled(task!, enabled);
      return { data: { name: task, enabled }, text: `"${task}" is ${name}d.` };
    },
  };
}

const reset: Command = {
  name: 'reset',
  args: '<task>',
  summary: "Undo an operator's edits, so that the task follows its code again.",
  async run({ app, args: [name] }) {
    await app.get(LazyCron).setEnabled(name!, null);
    await app.get(LazyCron).setInterval(name!, null);
    return { data: { name }, text: `"${name}" follows its code again.` };
  },
};

const mode: Command = {
  name: 'mode',
  args: '[auto|cron|disabled]',
  summary: 'Show or set the mode.',
  async run({ app, args: [wanted] }) {
    const settings = app.get(Settings);
    await (wanted === undefined ? settings.load() : settings.setMode(wanted as Mode));
    const pinnedBy = settings.pin?.by ?? null;
    return {
      data: { mode: settings.mode, pinnedBy },
      text: settings.mode + (pinnedBy ? ` (pinned by ${pinnedBy})` : ''),
    };
  },
};

const switchField = z.stringbool({ error: 'must be on or off' });

function settingCommand(name: string, key: 'maintenance' | 'queueOffload', summary: string): Command {
  return {
    name,
    args: '[on|off]',
    summary,
    async run({ app, args: [wanted] }) {
      const settings = app.get(Settings);
      await (wanted === undefined ? settings.load() : settings.set(key, check(name, switchField, wanted)));
      const on = settings.stored[key] ?? false;
      return { data: { [key]: on }, text: on ? 'on' : 'off' };
    },
  };
}

export const TASK_COMMANDS = [
  list,
  history,
  switchCommand('enable', true),
  switchCommand('disable', false),
  reset,
  mode,
  settingCommand('maintenance', 'maintenance', 'Show or set maintenance, which holds tasks until it is over.'),
  settingCommand('queue', 'queueOffload', 'Show or set whether due tasks go to queue workers.'),
];
