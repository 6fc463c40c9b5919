import { ConsoleLogger, type INestApplicationContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { AppModule } from '../../common/app-module.js';
import { NotFoundError } from '../../common/errors.js';
import { ActiveRun } from '../../tasks/active-run.js';
import { invoke } from '../../tasks/invoker.js';
import { LazyCronRegistry } from '../../tasks/registry.service.js';
import { pack } from './channel.js';
import type { WorkerApi } from './contract.js';
import { parent } from './remote-services.js';
import { startWatchdog } from './watchdog.js';

/** A pool worker's whole life: boots the app once, with no listener, and runs what its parent sends, one at a time. */
export async function serveRuns(loadApp: () => Promise<AppModule>): Promise<never> {
  startWatchdog(Number(process.argv[3]));
  // A supervisor may signal every process of the service at once. It is the parent that drains and then stops us.
  for (const signal of ['SIGTERM', 'SIGINT'] as const) process.on(signal, () => {});
  process.on('uncaughtExceptionMonitor', (error) => parent().tell('dying', pack(error)));

  const logger = new ConsoleLogger({ logLevels: ['warn'] });
  const app = await NestFactory.createApplicationContext(await loadApp(), { logger, abortOnError: false });
  app.useLogger(new ConsoleLogger());
  parent().serve(workerApi(app));
  parent().tell('ready');
  return new Promise(() => {});
}

function workerApi(app: INestApplicationContext): WorkerApi {
  const registry = app.get(LazyCronRegistry);
  let current: ActiveRun | undefined;
  return {
    async run(data) {
      const task = registry.find(data.name);
      if (!task) {
        throw new NotFoundError(
          `The pool worker has no task "${data.name}". Declare it in a provider, not in main.ts.`,
        );
      }
      const run = (current = new ActiveRun(data));
      // What a finished run's leftover callbacks log belongs to no run.
      run.output.onWrite = (text) => current === run && parent().tell('output', text);
      try {
        await invoke(task, run, await task.provider?.(run));
        return run.watchesSignal;
      } finally {
        current = undefined;
      }
    },
    abort: (outcome, message) => current?.abort(outcome, message),
    close: () => app.close().finally(() => process.exit(0)),
  };
}
