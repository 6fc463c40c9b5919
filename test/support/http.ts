import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Listens on a free loopback port until the test ends, and resolves with the port. */
export async function listen(server, host = '127.0.0.1') {
  await once(server.listen(0, host), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return server.address().port as number;
}

/** An HTTP server that records its requests. `answer(request, response)` gets each with its `body` read. */
export async function startHttp(answer: any = (_request, response) => response.end(), host = '127.0.0.1') {
  const requests: any[] = [];
  const server = createServer((request, response) => {
    const read = (body) => {
      requests.push(Object.assign(request, { body }));
      return answer(request, response);
    };
    text(request).then(read, () => {});
  });
  const port = await listen(server, host);
  return { url: `http://${host}:${port}`, port, requests, server };
}
