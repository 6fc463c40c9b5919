import { execFile, spawn, type SpawnOptions } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { ActiveRun } from '../../tasks/active-run.js';
import { type TaskExecutor, TaskExecutors } from '../../tasks/task-executor.js';
import type { Task } from '../../tasks/task.js';
import type { Program } from '../../tasks/task.options.js';
import { exitOf, forwardOutput, KILL_GRACE, signalGroup } from '../process-group.js';

/** A program that did not exit with 0. */
export class ProgramError extends Error {
  override readonly name = 'ProgramError';

  constructor(
    message: string,
    readonly exitCode: number | null = null,
  ) {
    super(message);
    // Our own frames say nothing about the program.
    this.stack = `${this.name}: ${message}`;
  }
}

/** Runs the program of a task with `exec`, in a process group of its own. The payload is its standard input. */
@Injectable()
export class ProgramExecutor implements TaskExecutor {
  constructor(executors: TaskExecutors) {
    executors.add(this);
  }

  handles({ exec }: Task): boolean {
    return exec !== undefined;
  }

  async execute({ exec }: Task, run: ActiveRun): Promise<void> {
    const { command, args, shell, cwd } = exec!;
    if (cwd && !existsSync(cwd)) throw new ProgramError(`exec.cwd ${cwd} does not exist.`);
    const options = { cwd, detached: true, ...(await identityFor(exec!, run)) };
    const child = shell
      ? spawn('/bin/sh', ['-c', args.length > 0 ? `${command} "$@"` : command, 'sh', ...args], options)
      : spawn(command, args, options);
    const exit = exitOf(child).catch((error: NodeJS.ErrnoException) => {
      const hint =
        error.code === 'ENOENT' && command.includes(' ') ? ' Put its arguments in args, or set shell: true.' : '';
      throw new ProgramError(`"${command}" could not be started (${error.code}).${hint}`);
    });
    if (child.pid === undefined) return void (await exit);

    using _guard = guardGroup(child.pid);
    forwardOutput(child, (text) => run.record(text));
    // It need not read its input.
    child.stdin?.on('error', () => {}).end(run.data.payload ?? '');
    let timer: NodeJS.Timeout | undefined;
    run.onAbort(() => {
      signalGroup(child, 'SIGTERM');
      timer = setTimeout(signalGroup, KILL_GRACE, child, 'SIGKILL');
    });

    const { code, signal } = await exit;
    clearTimeout(timer);
    run.onAbort(() => {});
    if (run.abortReason) {
      signalGroup(child, 'SIGKILL');
      throw run.abortReason;
    }
    if (code !== 0)
      throw new ProgramError(`"${command}" ${signal ? `was killed by ${signal}` : `exited with code ${code}`}.`, code);
  }
}

/** Another user gets none of the app's environment, since that holds its secrets. */
async function identityFor({ user, env }: Program, { name, key, attempt }: ActiveRun): Promise<SpawnOptions> {
  const own = { LAZY_CRON_TASK: name, LAZY_CRON_KEY: key, LAZY_CRON_ATTEMPT: String(attempt), ...env };
  if (user === undefined) return { env: { ...process.env, ...own } };
  const { PATH, LANG, TZ } = process.env;
  const { stdout } = await promisify(execFile)('id', [String(user)], { env: { PATH } }).catch(() => {
    throw new ProgramError(`exec.user "${user}" does not exist.`);
  });
  const [, uid, gid] = /uid=(\d+).*? gid=(\d+)/.exec(stdout)!;
  const ownId = process.getuid?.();
  if (ownId !== 0 && ownId !== Number(uid)) throw new ProgramError(`exec.user "${user}" needs the app to run as root.`);
  return { uid: Number(uid), gid: Number(gid), env: { PATH, LANG, TZ, ...own } };
}

/**
 * Kills a process group if this process dies first, which closes the guard's input. The run is then tried again, and
 * must not overlap an orphan.
 */
function guardGroup(leader: number): Disposable {
  const guard = spawn('/bin/sh', ['-c', `trap '' TERM; read _; kill -KILL -${leader}`], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // An image with no shell has no guard.
  guard.on('error', () => {});
  return { [Symbol.dispose]: () => void guard.kill('SIGKILL') };
}
