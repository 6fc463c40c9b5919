// Sends check-ins from a process of its own. It writes ready-made bytes, so that it takes little of the machine.
import { once } from 'node:events';
import { connect } from 'node:net';
import { range } from '../measure.js';

const [{ origin, path, installs, connections, warmUp, duration }] = await once(process, 'message');
const { hostname, port, host } = new URL(origin);
const requests = installs.map(({ key, url, version }, index) => {
  const body = JSON.stringify({ version, url, facts: { runtime: 'node 26', diskFree: index } });
  const head = [`POST ${path} HTTP/1.1`, `host: ${host}`, `authorization: Bearer ${key}`];
  return [...head, 'content-type: application/json', `content-length: ${body.length}`, '', body].join('\r\n');
});

let sent = 0;
let answered = 0;
for (const _ of range(connections)) {
  const socket = connect({ host: hostname, port, noDelay: true }).setEncoding('latin1');
  const send = () => socket.write(requests[(sent++ * 7919) % requests.length]);
  let response = '';
  socket.on('data', (chunk) => {
    response += chunk;
    if (!response.endsWith('}')) return;
    if (!response.startsWith('HTTP/1.1 200')) throw new Error(response);
    response = '';
    answered++;
    send();
  });
  send();
}
setTimeout(() => (answered = 0), warmUp);
setTimeout(() => process.send((answered / duration) * 1000, () => process.exit()), warmUp + duration);
