import { existsSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Duplex } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import type { PGlite } from '@electric-sql/pglite';
import pg from 'pg';
import { UnavailableError } from '../common/errors.js';
import { nextTick } from '../common/timers.js';
import { lockFolder } from './folder-lock.js';
import { IN_MEMORY } from './target.js';

/** Another process owns the embedded database's folder. */
export class FolderBusyError extends UnavailableError {}

/** PostgreSQL inside this process (PGlite), which the ordinary `pg` client reaches through an in-memory socket. */
export class EmbeddedServer {
  /** PGlite has one session, so the messages of successive clients go through one queue. */
  private queue: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly engine: PGlite,
    private readonly lock?: Disposable,
  ) {}

  static async open(location: string): Promise<EmbeddedServer> {
    if (location === IN_MEMORY) return new EmbeddedServer(await startEngine());
    const folder = resolve(location);
    const lock = lockFolder(folder);
    if (!lock) {
      throw new FolderBusyError(
        `Another process owns the embedded database in ${folder}, so this one cannot read or write it until that ` +
          'one exits. To share the scheduler between processes, use a PostgreSQL server.',
      );
    }
    try {
      const data = join(folder, 'data');
      if (!existsSync(data)) await createDataFolder(folder, data);
      return new EmbeddedServer(await startEngine(data), lock);
    } catch (error) {
      lock[Symbol.dispose]();
      throw error;
    }
  }

  /** A socket for `pg`. One may be open at a time. */
  connect(): Duplex {
    let unsent: Buffer = Buffer.alloc(0);
    let started = false;
    const socket = new Duplex({
      read() {},
      writev: (chunks, done) => {
        unsent = Buffer.concat([unsent, ...chunks.map(({ chunk }) => chunk as Buffer)]);
        const length = started ? wholeMessagesLength(unsent) : unsent.length;
        const messages = unsent.subarray(0, length);
        unsent = unsent.subarray(length);
        if (!started) this.enqueue(socket, () => this.resetSession());
        started = true;
        if (messages[0] === TERMINATE) socket.destroy();
        else if (length > 0) this.enqueue(socket, async () => socket.push(await this.exchange(messages)));
        done();
      },
    });
    const noop = () => socket;
    const connect = () => nextTick(() => socket.emit('connect'));
    return Object.assign(socket, { connect, setNoDelay: noop, setKeepAlive: noop, ref: noop, unref: noop });
  }

  async close(): Promise<void> {
    await this.queue;
    await this.engine.close();
    this.lock?.[Symbol.dispose]();
  }

  private enqueue(socket: Duplex, work: () => Promise<unknown>): void {
    this.queue = this.queue.then(work).catch((error: Error) => socket.destroy(error));
  }

  private async exchange(messages: Buffer): Promise<Buffer> {
    // The engine runs on this thread. Without a turn of the event loop here, a backlog would starve every request.
    await setImmediate();
    return Buffer.from(await this.engine.execProtocolRaw(messages));
  }

  /** Drops what an earlier client left in the one session. */
  private async resetSession(): Promise<void> {
    await this.engine.exec('ROLLBACK');
    await this.engine.exec('DEALLOCATE ALL');
  }
}

/** `pg`'s pool hands over an idle client in `process.nextTick`, which never comes under Jest's fake timers. */
export class EmbeddedPool extends pg.Pool {
  declare private _pulseQueue: () => void;

  override connect(...callback: []): Promise<pg.PoolClient> {
    nextTick(() => this._pulseQueue());
    return super.connect(...callback);
  }
}

const TERMINATE = 'X'.charCodeAt(0);

/** A message is a type byte and then a length that counts itself. */
function wholeMessagesLength(bytes: Buffer): number {
  let end = 0;
  while (end + 5 <= bytes.length && end + 1 + bytes.readUInt32BE(end + 1) <= bytes.length) {
    end += 1 + bytes.readUInt32BE(end + 1);
  }
  return end;
}

async function startEngine(dataDir?: string): Promise<PGlite> {
  const { PGlite } = await import('@electric-sql/pglite');
  return PGlite.create({ dataDir, startParams: [...PGlite.defaultStartParams, '-c', 'shared_buffers=8MB'] });
}

/** Built aside and renamed, since a folder that was being created when its process died does not open again. */
async function createDataFolder(folder: string, data: string): Promise<void> {
  const draft = join(folder, 'creating');
  await writeFile(join(folder, '.gitignore'), '*\n');
  await rm(draft, { recursive: true, force: true });
  await (await startEngine(draft)).close();
  await rename(draft, data);
}
