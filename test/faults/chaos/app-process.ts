import { setTimeout as sleep } from 'node:timers/promises';
import { vi } from 'vitest';
import { settlesWithin } from '../../../src/common/timers.js';
import { startProcess } from '../../support/process.js';

/** One replica or head, with the supervisor that restarts it when a fault has ended it. */
export class AppProcess {
  url = '';
  /** Changes whenever a fault stops it answering. `undefined` for as long as it is not expected to answer. */
  uptime?: symbol;
  private meantToRun = false;
  private process!: ReturnType<typeof startProcess>;

  constructor(
    readonly name: string,
    readonly script: string,
    readonly setup: any,
    readonly proxy: any,
    private readonly problems: string[],
  ) {}

  /** Boot fails while the database is away, so it is tried until it works. */
  async start() {
    for (let tries = 1; ; tries++) {
      const started = (this.process = startProcess(this.script, { env: { CHAOS_APP: JSON.stringify(this.setup) } }));
      const listening = () => started.matching(/^listening /)[0];
      await vi.waitUntil(() => listening() ?? started.child.exitCode !== null, { timeout: 120_000 });
      if (listening()) {
        this.url = listening().split(' ')[1];
        this.uptime = Symbol();
        this.meantToRun = true;
        started.child.once('exit', () => {
          if (this.meantToRun)
            this.problems.push(`${this.name} exited by itself:\n${started.lines.slice(-30).join('\n')}`);
        });
        return;
      }
      if (tries === 40) throw new Error(`${this.name} does not boot:\n${started.lines.join('\n')}`);
      await sleep(300);
    }
  }

  async stop(signal: NodeJS.Signals) {
    const { child, exited } = this.process;
    this.uptime = undefined;
    this.meantToRun = false;
    child.kill(signal);
    if (!(await settlesWithin(exited, 60_000))) throw new Error(`${this.name} ignored ${signal}.`);
  }

  async restart(signal: NodeJS.Signals) {
    await this.stop(signal);
    await this.start();
  }

  /** For a fault that is meant to keep it from answering. */
  async suspended(fault: (signal: (name: NodeJS.Signals) => void) => Promise<unknown>) {
    const { child } = this.process;
    this.uptime = undefined;
    await fault((name) => child.kill(name));
    this.uptime = Symbol();
  }

  /** Has the app do something. It counts as acknowledged only if the answer has `done`. */
  async do(action, body = {}, timeout = 10_000): Promise<any> {
    try {
      return await this.post(`do/${action}`, body, {}, timeout);
    } catch (error) {
      return { error };
    }
  }

  async post(path, body, headers, timeout): Promise<any> {
    const response = await fetch(`${this.url}/${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(timeout),
    });
    const answer = await response.json();
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${JSON.stringify(answer)}`);
    return answer;
  }
}
