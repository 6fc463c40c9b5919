import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, serverFolder, startServer } from './server-process.js';

/** PgBouncer in transaction mode, in front of the server at `serverUrl`. */
export async function startPgBouncer(serverUrl, poolSize = 20) {
  const url = new URL(serverUrl);
  const folder = serverFolder();
  const port = await freePort();
  const password = url.password && `password=${decodeURIComponent(url.password)}`;
  const settings = `
[databases]
* = host=${url.hostname} port=${url.port || 5432} user=${url.username} ${password}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = ${poolSize}
max_client_conn = 300
server_login_retry = 1
`;
  writeFileSync(join(folder, 'pgbouncer.ini'), settings);
  const stop = await startServer('pgbouncer', ['pgbouncer.ini'], folder, /process up/);
  url.host = `127.0.0.1:${port}`;
  return {
    url: url.href,
    async remove() {
      await stop('SIGKILL');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
