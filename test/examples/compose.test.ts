import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { freshStorage, noServer, queryServer, serverUrl, tempFolder } from '../support/database.js';
import { ROOT, startProcess } from '../support/process.js';
import { lacks } from '../support/programs.js';
import { freePort, startServer } from '../support/server-process.js';

const read = (name) => readFileSync(join(ROOT, 'docker', name), 'utf8');
const { services, volumes, networks } = parse(read('compose.yaml'), { merge: true });
const [HEADS, MEMBERS] = [
  ['head-1', 'head-2'],
  ['shop', 'blog', 'wiki'],
];

test('the image runs as a user, and each service is checked and refers only to what exists', () => {
  expect(read('Dockerfile').split('FROM ').at(-1)).toMatch(/^USER node$/m);
  const all = Object.entries<any>(services);
  expect(all.filter(([, { healthcheck }]) => !healthcheck).map(([name]) => name)).toEqual(['setup']);
  for (const [, service] of all) {
    const joined = Array.isArray(service.networks) ? service.networks : Object.keys(service.networks);
    expect(Object.keys(networks)).toEqual(expect.arrayContaining(joined));
    expect(Object.keys(services)).toEqual(expect.arrayContaining(Object.keys(service.depends_on ?? {})));
    expect(Object.keys(volumes)).toEqual(
      expect.arrayContaining(service.volumes?.map((mount) => mount.split(':')[0]) ?? []),
    );
  }
});

test.skipIf(noServer || lacks('redis-server'))(
  "the compose file's commands update its members",
  { timeout: 180_000 },
  async () => {
    const [{ schema }, folder] = [freshStorage(), tempFolder()];
    const ports: any = {};
    for (const name of ['redis', ...HEADS, ...MEMBERS]) {
      do ports[name] = await freePort();
      while (new Set(Object.values(ports)).size < Object.keys(ports).length);
    }
    const redisArgs = ['--bind', '127.0.0.1', '--port', String(ports.redis), '--save', ''];
    const stopRedis = await startServer('redis-server', redisArgs, '/', /Ready to accept/);
    onTestFinished(() => stopRedis());

    /** Runs a command of a service, with its hosts on loopback and its volumes in a temporary folder. */
    function run(name, [program, script, ...args] = services[name].command) {
      const { environment, volumes: mounts } = services[name];
      // The members share the name `head`; here, one of them uses the second.
      const hosts = { ...ports, head: ports[name === 'wiki' ? 'head-2' : 'head-1'], localhost: ports[name] };
      const localize = (text) => {
        for (const [volume, path] of mounts.map((mount) => mount.split(':'))) {
          mkdirSync(join(folder, volume), { recursive: true });
          if (text.startsWith(path)) return join(folder, volume, text.slice(path.length));
        }
        return text.replace(/:\/\/(\w+):\d+/, (_, host) => `://127.0.0.1:${hosts[host]}`);
      };
      const env = Object.fromEntries(Object.entries(environment).map(([key, value]) => [key, localize(value)]));
      if (env.DATABASE_URL)
        Object.assign(env, { DATABASE_URL: serverUrl, DATABASE_SCHEMA: schema, ALLOW_ADDRESSES: '127.0.0.1' });
      // Compose would fill this in. Here, one head has it and the other does not.
      env.DASHBOARD_PASSWORD = name === 'head-1' ? 'open sesame' : '';
      expect(program).toBe('node');
      return startProcess(script, {
        args: args.map(localize),
        env: { ...env, NODE_ENV: 'production', PORT: ports[name] },
      });
    }
    const checkHealth = async (name) => (await run(name, services[name].healthcheck.test.slice(1)).exited).code;
    const healthy = (names) =>
      Promise.all(
        names.map((name) => expect.poll(() => checkHealth(name), { interval: 500, timeout: 60_000 }).toBe(0)),
      );

    const backends = [...HEADS, 'worker'].map((name) => run(name));
    await healthy(HEADS);
    const pages = await Promise.all(HEADS.map((name) => fetch(`http://127.0.0.1:${ports[name]}/lazy-cron/tasks`)));
    expect(pages.map(({ status }) => status)).toEqual([401, 404]);
    expect(await run('setup').exited).toMatchObject({ code: 0 });
    await Promise.all(MEMBERS.map((name) => run(name).exited.then(() => run(name))));

    const versions = () => queryServer(`SELECT name, version FROM ${schema}.member_installs ORDER BY seq`);
    await expect.poll(versions, { timeout: 60_000 }).toMatchObject(MEMBERS.map(() => ({ version: '1.5.15' })));
    await healthy([...MEMBERS, 'worker']);
    expect(backends.map(({ child }) => child.kill('SIGTERM'))).toEqual([true, true, true]);
    await Promise.all(backends.map(({ exited }) => exited));
    expect(backends.flatMap(({ matching }) => matching(/ERROR/))).toEqual([]);
  },
);
