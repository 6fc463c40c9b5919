import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';

const MEMBER_APP = join(import.meta.dirname, '../member/main.js');

const givenOut = new Set<number>();

export async function freePort(preferred = 0): Promise<number> {
  const server = createServer().listen(preferred, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch (error) {
    if (preferred === 0) throw error;
    return freePort();
  }
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  // A port that was given out is free until its site has booted, so the system may offer it again.
  if (givenOut.has(port)) return freePort();
  givenOut.add(port);
  return port;
}

/** Runs the example member as a process, and starts it again when it ends itself, as a service manager would. */
export class SiteProcess {
  private child?: ChildProcess;
  private stopped = false;

  constructor(
    private readonly env: Record<string, string>,
    private readonly onCrash: (output: string) => void,
  ) {
    this.start();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    if (this.child?.kill()) await once(this.child, 'exit');
  }

  private start(): void {
    // The channel closes when the demo dies, however that happens, and the site then ends too.
    const followParent = `data:text/javascript,process.on('disconnect', () => process.exit()).channel.unref()`;
    const child = spawn(process.execPath, ['--import', followParent, MEMBER_APP], {
      env: { ...process.env, NODE_ENV: 'production', HOST: '127.0.0.1', ...this.env },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    let errors = '';
    child.stderr!.on('data', (chunk) => (errors = `${errors}${chunk}`.slice(-2000)));
    child.on('close', (code, signal) => {
      // Ctrl-C reaches the sites as well as the demo.
      if (this.stopped || signal === 'SIGINT') return;
      if (code) this.onCrash(errors);
      else this.start();
    });
    this.child = child;
  }
}
