import { describeThrown } from '../../tasks/thrown.js';

type Methods<Api> = Record<keyof Api, (...args: never[]) => unknown>;

/** What was thrown, in a form that always survives the crossing. */
export type Thrown = { value: unknown } | { name: string; message: string; stack: string; code?: unknown };

type Message = { id?: number; method: string; args: never[] } | { id: number; result?: unknown; thrown?: Thrown };

/** A child process, or `process` inside one. */
interface Port {
  send?(message: Message, callback: (error: Error | null) => void): unknown;
  on(event: 'message', listener: (message: unknown) => void): unknown;
}

/** Calls in both directions over a process's IPC channel. */
export class Channel<Remote extends Methods<Remote>> {
  private readonly pending = new Map<number, PromiseWithResolvers<unknown>>();
  private handlers: Record<string, (...args: never[]) => unknown> = {};
  private calls = 0;
  private closedBy?: Error;

  constructor(private readonly port: Port) {
    port.on('message', (message) => void this.receive(message as Message));
  }

  serve<Local extends Methods<Local>>(handlers: Local): void {
    this.handlers = handlers;
  }

  async call<Name extends keyof Remote & string>(
    method: Name,
    ...args: Parameters<Remote[Name]>
  ): Promise<Awaited<ReturnType<Remote[Name]>>> {
    if (this.closedBy) throw this.closedBy;
    const id = ++this.calls;
    this.send({ id, method, args });
    const answer = Promise.withResolvers<unknown>();
    this.pending.set(id, answer);
    return (await answer.promise) as Awaited<ReturnType<Remote[Name]>>;
  }

  /** A call with no answer. */
  tell<Name extends keyof Remote & string>(method: Name, ...args: Parameters<Remote[Name]>): void {
    this.send({ method, args });
  }

  close(reason: Error): void {
    this.closedBy = reason;
    for (const { reject } of this.pending.values()) reject(reason);
    this.pending.clear();
  }

  private send(message: Message): void {
    // If the other side is gone, its exit says why.
    this.port.send?.(message, () => {});
  }

  private async receive(message: Message | null): Promise<void> {
    // An app may use the channel too, as with the `process.send('ready')` that PM2 asks for.
    if (typeof message !== 'object' || message === null) return;
    if (!('method' in message)) {
      const call = this.pending.get(message.id);
      this.pending.delete(message.id);
      return message.thrown ? call?.reject(unpack(message.thrown)) : call?.resolve(message.result);
    }
    const { id, method, args } = message;
    try {
      const result = await this.handlers[method]!(...args);
      if (id) this.send({ id, result });
    } catch (error) {
      if (id) this.send({ id, thrown: pack(error) });
    }
  }
}

export function pack(error: unknown): Thrown {
  if (!Error.isError(error))
    return { value: typeof error === 'string' || error === undefined ? error : describeThrown(error) };
  const stack = describeThrown(error);
  const { name, message, code } = error as NodeJS.ErrnoException;
  return { name, message: message.slice(0, 1000), stack, code: typeof code === 'string' ? code : undefined };
}

export function unpack(thrown: Thrown): unknown {
  return 'value' in thrown ? thrown.value : Object.assign(new Error(), thrown);
}
