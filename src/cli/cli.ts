import { resolve } from 'node:path';
import { ConsoleLogger, type INestApplicationContext, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ADMIN_PROVIDERS } from '../admin/admin.providers.js';
import { commandLocation } from '../admin/crontab.js';
import { type AppModule, DEFAULT_APP, importApp } from '../common/app-module.js';
import { ConflictError, InvalidInputError, NotFoundError, UnavailableError } from '../common/errors.js';
import { setProcessRole } from '../common/process-role.js';
import { errorMessage } from '../common/text.js';
import { setWithoutDatabase } from '../database/target.js';
import { parseCommandLine } from './arguments.js';
import { EXIT, type Invocation } from './command.js';

@Module({})
class CommandModule {}

/**
 * Runs the command in `process.argv`, and ends the process: the app's own sockets and timers must not keep a cron job
 * alive. `loadApp` stands in for `--app`.
 */
export async function runCommandLine(loadApp?: () => Promise<AppModule>): Promise<never> {
  setProcessRole('cli');
  const write = process.stdout.write.bind(process.stdout);
  // As when piped to `head`.
  process.stdout.on('error', () => {});
  const { text, exitCode } = await execute(loadApp).catch(failure);
  await new Promise((flushed) => write(text && `${text}\n`, flushed));
  await new Promise((flushed) => process.stderr.write('', flushed));
  process.exit(exitCode);
}

async function execute(loadApp?: () => Promise<AppModule>): Promise<{ text: string; exitCode: number }> {
  const request = parseCommandLine(process.argv.slice(2));
  if ('help' in request) return { text: request.help, exitCode: EXIT.ok };
  const { command, args, flags } = request;
  // Where the result is for a program to read, the app's logging must not mix with it.
  if (flags.json || !['run', 'work', 'test'].includes(command.name)) {
    process.stdout.write = process.stderr.write.bind(process.stderr);
  }
  if (flags['env-file']) process.loadEnvFile(String(flags['env-file']));
  const location = commandLocation(sharedArguments(flags), loadApp && process.argv[1]);

  setWithoutDatabase(flags.sql ? 'pretend' : (command.withoutDatabase ?? 'refuse'));
  const app = await boot(await (loadApp?.() ?? importApp(String(flags.app ?? DEFAULT_APP), '--app')));
  try {
    const { data, text, exitCode = EXIT.ok } = await command.run({ app, args, flags, location });
    return { text: flags.json ? JSON.stringify(data, undefined, 2) : text, exitCode };
  } finally {
    await app.close();
  }
}

async function boot(appModule: AppModule): Promise<INestApplicationContext> {
  const root = { module: CommandModule, imports: [appModule], providers: ADMIN_PROVIDERS };
  const colors = process.stderr.isTTY === true;
  try {
    const logger = new ConsoleLogger({ colors, logLevels: ['warn'] });
    const app = await NestFactory.createApplicationContext(root, { logger, abortOnError: false });
    app.useLogger(new ConsoleLogger({ colors }));
    return app;
  } catch (error) {
    const lacksModule = /can't resolve dependencies of the (TaskOverview|Doctor)/.test(errorMessage(error));
    const cause = lacksModule ? 'it does not import LazyCronModule.forRoot().' : errorMessage(error);
    throw new UnavailableError(`The app did not boot: ${cause}`);
  }
}

function sharedArguments(flags: Invocation['flags']): string[] {
  return ['app', 'env-file'].flatMap((name) => (flags[name] ? [`--${name}`, resolve(String(flags[name]))] : []));
}

function failure(error: unknown): { text: string; exitCode: number } {
  const misuse = [InvalidInputError, NotFoundError, ConflictError].some((type) => error instanceof type);
  const expected = misuse || error instanceof UnavailableError || !Error.isError(error);
  console.error(`lazy-cron: ${expected ? errorMessage(error) : error.stack}`);
  return { text: '', exitCode: misuse ? EXIT.usage : EXIT.unavailable };
}
