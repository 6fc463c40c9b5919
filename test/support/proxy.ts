import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';

const [SYNC, SIMPLE_QUERY] = Buffer.from('SQ');

/** A TCP proxy in front of a PostgreSQL server, which counts statements and breaks connections. Close it when done. */
export async function startProxy(serverUrl) {
  const target = new URL(serverUrl);
  const sockets = new Set<Socket>();
  const deaf = new WeakSet<Socket>();
  const proxy = {
    url: '',
    statements: 0,
    connections: 0,
    /** While true, new connections are dropped. */
    refusing: false,
    /** Milliseconds added to each answer. */
    latency: 0,
    /** The next statement whose bytes match is executed, and its connection dropped instead of answering. */
    loseAnswerTo: undefined as RegExp | undefined,
    /** Drops the open connections. */
    cut: () => sockets.forEach((socket) => socket.destroy()),
    /** Leaves the open connections open, and passes nothing more over them. */
    silence: () => sockets.forEach((socket) => deaf.add(socket)),
    close() {
      server.close();
      proxy.cut();
    },
  };

  const server = createServer({ noDelay: true }, (client) => {
    proxy.connections++;
    if (proxy.refusing) return void client.destroy();
    const upstream = connect({ port: Number(target.port || 5432), host: target.hostname, noDelay: true });
    for (const [socket, other] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(socket);
      socket.on('error', () => {}).on('close', () => sockets.delete(socket) && other.destroy());
    }
    let unread: Buffer | undefined;
    let doomed = false;
    client.on('data', (chunk: Buffer) => {
      if (deaf.has(client)) return;
      // The first chunk is the start-up message, which has no type byte.
      unread = unread ? Buffer.concat([unread, chunk]) : Buffer.alloc(0);
      while (unread.length >= 5 && unread.length > unread.readUInt32BE(1)) {
        if (unread[0] === SYNC || unread[0] === SIMPLE_QUERY) proxy.statements++;
        unread = unread.subarray(1 + unread.readUInt32BE(1));
      }
      if (proxy.loseAnswerTo?.test(chunk.toString('latin1'))) [doomed, proxy.loseAnswerTo] = [true, undefined];
      upstream.write(chunk);
    });
    upstream.on('data', (chunk) => {
      if (doomed) client.destroy();
      else if (proxy.latency > 0) setTimeout(() => client.write(chunk), proxy.latency);
      else if (!deaf.has(upstream)) client.write(chunk);
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = new URL(serverUrl);
  url.host = `127.0.0.1:${(server.address() as { port: number }).port}`;
  proxy.url = url.href;
  return proxy;
}
