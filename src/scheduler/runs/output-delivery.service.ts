import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { formatDuration } from '../../common/duration.js';
import { InvalidInputError } from '../../common/errors.js';
import { Outbox } from '../../notify/outbox.service.js';
import { LazyCronRegistry } from '../../tasks/registry.service.js';
import { FAILURES, type RunResult } from '../../tasks/task-run.js';
import type { Task } from '../../tasks/task.js';
import { RunHooks, type RunHookSet } from './run-hooks.service.js';

type OutputOptions = NonNullable<Task['output']>;

/** Characters kept from each end of a run's output, when it goes to a file. */
const KEPT_FOR_FILES = 5_000_000;

/** Writes or mails a run's output when it ends, in one piece, so that concurrent runs do not mix. */
@Injectable()
export class OutputDelivery implements OnApplicationBootstrap {
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly outbox: Outbox,
    private readonly registry: LazyCronRegistry,
    hooks: RunHooks,
  ) {
    hooks.add(({ output }) => (output?.writeTo || output?.appendTo ? this.fileHooks(output) : undefined));
    hooks.add(({ output }) => (output?.mailTo ? { after: (result) => this.mail(output, result) } : undefined));
  }

  onApplicationBootstrap(): void {
    const checkMail = ({ name, output }: Task) => {
      if (!output?.mailTo || this.outbox.canMail) return;
      throw new InvalidInputError(`Task "${name}": output.mailTo needs LazyCronModule's option alerts: { smtp }.`);
    };
    this.registry.all().forEach(checkMail);
    this.registry.onAdded(checkMail);
  }

  private fileHooks({ writeTo, appendTo }: OutputOptions): RunHookSet {
    return {
      before: (run) => run.output.keep(KEPT_FOR_FILES),
      after: async ({ message }, _provider, run) => {
        const text = run.output.toString(KEPT_FOR_FILES) + (message ? `${message}\n` : '');
        await Promise.all([writeTo && this.write(writeTo, text, 'w'), appendTo && this.write(appendTo, text, 'a')]);
      },
    };
  }

  private write(path: string, text: string, flag: 'w' | 'a'): Promise<void> {
    const written = this.writing.then(async () => {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, text, { flag });
    });
    this.writing = written.catch(() => {});
    return written;
  }

  private async mail({ mailTo, mailOn }: OutputOptions, result: RunResult): Promise<void> {
    const { name, key, outcome, durationMs, output, message } = result;
    if (mailOn === 'failure' && !FAILURES.includes(outcome)) return;
    await this.outbox.send({
      kind: 'task.output',
      level: 'info',
      title: `Task "${name}"${key ? ` (${key})` : ''} ${outcome.replace('_', ' ')} after ${formatDuration(durationMs, 2)}`,
      detail: `${output ?? ''}${message ?? ''}` || 'It logged nothing.',
      mailTo,
    });
  }
}
