import { type ChildProcess, fork } from 'node:child_process';
import { join } from 'node:path';
import { MINUTE, SECOND } from '../../common/duration.js';
import { POOL_WORKER_FLAG } from '../../common/process-role.js';
import { errorMessage } from '../../common/text.js';
import { settlesWithin } from '../../common/timers.js';
import type { ActiveRun } from '../../tasks/active-run.js';
import { exitOf, forwardOutput, KILL_GRACE, signalGroup } from '../process-group.js';
import { Channel, unpack } from './channel.js';
import type { ParentApi, WorkerApi, WorkerReports } from './contract.js';
import type { ParentServices } from './parent-services.service.js';
import type { PoolSettings } from './pool.options.js';

const BOOT_PATIENCE = 2 * MINUTE;
const CLOSE_PATIENCE = 2 * SECOND;

/** A pool worker, as its parent holds it. */
export class WorkerProcess {
  /** Rejects with the reason if it dies first. */
  readonly ready: Promise<void>;
  /** Resolves with why it ended. */
  readonly gone: Promise<Error>;
  /** False from the moment it is told to stop, or has died. */
  usable = true;
  private readonly child: ChildProcess;
  private readonly channel: Channel<WorkerApi>;
  private current?: ActiveRun;
  private lastWords = '';
  private fatalError?: unknown;

  constructor(
    private readonly settings: PoolSettings,
    services: ParentServices,
  ) {
    const { app, entry, memoryLimit } = settings;
    this.child = fork(entry ?? join(import.meta.dirname, 'worker.main.js'), [POOL_WORKER_FLAG, `${memoryLimit}`, app], {
      // Loaders and preloads carry over. A debugger's port, a watcher or a script to evaluate must not.
      execArgv: [...inheritedFlags(), `--max-old-space-size=${Math.floor(memoryLimit * 0.75)}`],
      stdio: ['ignore', 'pipe', 'pipe', 'ipc', 'pipe'],
      serialization: 'advanced',
      detached: true,
    });
    forwardOutput(this.child, (text) => (this.lastWords = (this.lastWords + text).slice(-8000)));
    this.child.once('exit', () => this.kill());
    this.gone = exitOf(this.child).then(
      (exit) => this.causeOfDeath(exit),
      (error: Error) => error,
    );

    const booted = Promise.withResolvers<void>();
    this.ready = booted.promise;
    void settlesWithin(this.ready, BOOT_PATIENCE, { keepAlive: false }).then((inTime) => inTime || this.kill());
    this.channel = new Channel(this.child);
    this.channel.serve<ParentApi & WorkerReports>({
      ...services.for(this.gone),
      ready: () => booted.resolve(),
      output: (text) => this.current?.record(text),
      dying: (thrown) => void (this.fatalError = unpack(thrown)),
    });
    void this.gone.then((reason) => {
      this.usable = false;
      this.channel.close(reason);
      booted.reject(new Error(`A pool worker did not boot. ${reason.message}`, { cause: reason.cause }));
    });
  }

  async run(run: ActiveRun): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    this.current = run;
    this.lastWords = '';
    const answer = this.channel.call('run', run.data);
    run.onAbort(({ outcome, message }) => {
      if (outcome === 'timed_out') return this.kill();
      this.channel.tell('abort', outcome, message);
      timer = setTimeout(() => this.kill(), KILL_GRACE);
    });
    try {
      if ((await answer) && run.abortReason) throw run.abortReason;
    } finally {
      clearTimeout(timer);
      run.onAbort(() => {});
      this.current = undefined;
    }
  }

  /** Lets the app's shutdown hooks run, for a short while. */
  async close(): Promise<void> {
    this.usable = false;
    this.channel.tell('close');
    if (!(await settlesWithin(this.gone, CLOSE_PATIENCE))) this.kill();
    await this.gone;
  }

  kill(): void {
    this.usable = false;
    signalGroup(this.child, 'SIGKILL');
  }

  private causeOfDeath({ code, signal }: Awaited<ReturnType<typeof exitOf>>): Error {
    const cause = this.fatalError;
    if (signal && /FATAL ERROR:.*out of memory/.test(this.lastWords)) {
      return new Error(`The worker ran out of memory (pool.memoryLimit is ${this.settings.memoryLimit}MB).`);
    }
    if (signal) return new Error(`The worker was killed by ${signal}.`);
    if (cause === undefined) return new Error(`The worker exited with code ${code}.`);
    return new Error(`The worker died of an uncaught error: ${errorMessage(cause)}`, { cause });
  }
}

function inheritedFlags(): string[] {
  const inherited = /^(-r|--require|--import|--enable-source-maps|--conditions|--experimental-[\w-]+)(=|$)/;
  const takesValue = /^(-r|--require|--import|--conditions)$/;
  return process.execArgv.filter((flag, index, all) => inherited.test(flag) || takesValue.test(all[index - 1] ?? ''));
}
