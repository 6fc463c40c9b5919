import { rmSync } from 'node:fs';
import { freePort, serverFolder, startServer } from './server-process.js';

/** A private Redis server on a free loopback port, which keeps nothing across a restart. */
export async function startRedis() {
  const folder = serverFolder();
  const port = await freePort();
  const launch = () =>
    startServer('redis-server', ['--port', `${port}`, '--bind', '127.0.0.1', '--save', ''], folder, /Ready to accept/);
  let stop = await launch();
  return {
    port,
    url: `redis://127.0.0.1:${port}`,
    stop: () => stop('SIGKILL'),
    start: async () => void (stop = await launch()),
    async remove() {
      await stop('SIGKILL');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
