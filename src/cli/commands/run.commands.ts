import { formatDuration } from '../../common/duration.js';
import { LazyCron } from '../../scheduler/lazy-cron.service.js';
import { Lifecycle } from '../../scheduler/lifecycle.service.js';
import { Settings } from '../../settings/settings.service.js';
import { type Command, EXIT } from '../command.js';
import { firstLine, table } from '../format.js';

const run: Command = {
  name: 'run',
  summary: 'Run what is due, then exit. This is the command for a system cron.',
  flags: { budget: { type: 'string', value: 'duration', help: 'Start no run after this long (default 60s)' } },
  async run({ app, flags }) {
    const result = await app.get(LazyCron).run({ budget: flags.budget as string | undefined });
    const rows = result.runs.map(({ name, key, outcome, durationMs, message }) => {
      return [name, key, outcome, formatDuration(durationMs, 2), firstLine(message)];
    });
    const lines = rows.length > 0 ? [table(['task', 'key', 'outcome', 'took', 'note'], rows)] : [];
    if (result.queued.length > 0) lines.push(`Queued: ${[...new Set(result.queued)].join(', ')}`);
    if (result.remaining.length > 0) lines.push(`Still due: ${result.remaining.join(', ')}`);
    // From cron, any output is a mail or a line in the log, every minute.
    if (lines.length === 0 && process.stdout.isTTY) {
      lines.push(app.get(Settings).mode === 'disabled' ? 'The mode is disabled.' : 'Nothing was due.');
    }
    return { data: result, text: lines.join('\n'), exitCode: result.failed.length > 0 ? EXIT.failed : EXIT.ok };
  },
};

const work: Command = {
  name: 'work',
  summary: 'Run tasks as they come due, until stopped.',
  async run({ app }) {
    app.enableShutdownHooks(['SIGTERM', 'SIGINT'], { useProcessExit: true });
    await app.get(Lifecycle).work();
    return new Promise(() => {});
  },
};

const test: Command = {
  name: 'test',
  args: '<task>',
  summary: 'Run one task now, whether or not it is due or enabled.',
  withoutDatabase: 'pretend',
  async run({ app, args: [name] }) {
    const result = await app.get(LazyCron).runNow(name!);
    if (result.status === 'busy') return { data: result, text: `"${name}" is running already.`, exitCode: EXIT.busy };
    const { status, outcome, durationMs, message, output } = result;
    return {
      data: { status, outcome, durationMs, message, output },
      text: `"${name}" ${outcome.replace('_', ' ')} after ${formatDuration(durationMs, 2)}.`,
      exitCode: status === 'failed' ? EXIT.failed : EXIT.ok,
    };
  },
};

export const RUN_COMMANDS = [run, work, test];
