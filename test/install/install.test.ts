import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { freshDatabase, noServer, tempFolder } from '../support/database.js';
import { startProcess } from '../support/process.js';
import { freePort } from '../support/server-process.js';
import { createApps, npmInstall, pack, run, tool } from './workspace.js';

vi.setConfig({ testTimeout: 300_000, hookTimeout: 400_000 });

const TYPES = ['esm', 'cjs'];
const OPTIONAL_PEERS = { '@nestjs/bullmq': 'queue', bullmq: 'queue', ioredis: 'queue', nodemailer: 'mail' };
const INSTALL_COMMANDS = { queue: 'npm install @nestjs/bullmq bullmq ioredis', mail: 'npm install nodemailer' };

const folder = mkdtempSync(join(tmpdir(), 'lazy-cron-install-'));
const installed = (name) => join(folder, 'node_modules', name);
const inEachApp = (work) => Promise.all(TYPES.map((type) => work(join(folder, type), type)));
let tarball;

beforeAll(async () => {
  [tarball] = await Promise.all([pack(join(folder, 'package')), createApps(folder, TYPES)]);
  await npmInstall(folder, tarball, '@nestjs/typeorm');
  await inEachApp((app) => run(app, ['npm', 'run', 'build']));
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

async function bootWith(feature, app) {
  const env = { NODE_ENV: 'test', UNUSED_PORT: await freePort() };
  return run(app, ['node', 'dist/peers.js', feature], env);
}

test('publint finds nothing in the tarball', async () => {
  expect(await run(folder, [tool('publint'), '--strict', tarball])).toContain('All good!');
});

describe('an ESM and a CommonJS app from nest new, with the tarball and no optional peer', () => {
  test("run the README's example with no set-up, and npx lazy-cron shows the run", () =>
    inEachApp(async (app) => {
      const main = startProcess('dist/readme.main.js', { cwd: app });
      await main.waitFor(/warming the cache/, 120_000);
      main.child.kill('SIGTERM');
      await main.exited;

      const history = await run(app, 'npx --no -- lazy-cron history --json --app dist/readme.module.js'.split(' '));
      expect(JSON.parse(history)).toMatchObject([{ name: 'cache:warm', outcome: 'succeeded' }]);
    }));

  test.each([
    ['test', 3],
    ['test:e2e', 1],
  ])('keep passing npm run %s, under Vitest and Jest', (script, count) =>
    inEachApp(async (app, type) => {
      const asJson = type === 'esm' ? '--reporter=json' : '--json';
      const report = join(tempFolder(), 'report.json');
      await run(app, ['npm', 'run', script, '--', asJson, `--outputFile=${report}`, '--testTimeout=120000']);
      expect(JSON.parse(readFileSync(report, 'utf8'))).toMatchObject({ numPassedTests: count });
    }),
  );

  test('have types that check under strict, with skipLibCheck off', () =>
    inEachApp(async (app) => {
      const flags = ['--noEmit', '--strict', '--skipLibCheck', 'false', '--incremental', 'false'];
      expect(await run(app, [tool('tsc'), '-p', 'tsconfig.build.json', ...flags])).toBe('');
    }));

  test.skipIf(noServer)("keep the package's tables through their own TypeORM's synchronize and dropSchema", () =>
    inEachApp(async (app) => {
      const env = { APP_DATABASE: await freshDatabase() };
      const boot = async () => JSON.parse(await run(app, ['node', 'dist/orm.js'], env));

      expect([await boot(), await boot()]).toEqual([
        { settings: 1, waiting: 1 },
        { settings: 1, waiting: 2 },
      ]);
    }),
  );

  test.each(Object.entries(INSTALL_COMMANDS))('are given the install command by the %s', async (feature, command) => {
    expect(Object.keys(OPTIONAL_PEERS).filter((peer) => existsSync(installed(peer)))).toEqual([]);
    await inEachApp(async (app) => expect(await bootWith(feature, app)).toContain(command));
  });
});

describe('after running those install commands', () => {
  beforeAll(() => npmInstall(folder, ...Object.keys(OPTIONAL_PEERS), '@nestjs/terminus').then(() => {}));

  test.each(Object.keys(INSTALL_COMMANDS))('both apps boot with the %s', (feature) =>
    inEachApp(async (app) => expect(await bootWith(feature, app)).toBe('booted')),
  );

  test.each(Object.entries(OPTIONAL_PEERS))('with only %s missing, the %s names the command', async (peer, feature) => {
    renameSync(installed(peer), installed('.aside'));
    onTestFinished(() => renameSync(installed('.aside'), installed(peer)));
    expect(await bootWith(feature, join(folder, 'cjs'))).toContain(INSTALL_COMMANDS[feature]);
  });

  test('importing the root loads no BullMQ, Terminus, PGlite, mail or dashboard code', async () => {
    const script = `
      import { registerHooks } from 'node:module';
      registerHooks({ load: (url, context, next) => (console.log(url), next(url, context)) });
      await import('nestjs-lazy-cron');`;
    const loaded = (await run(folder, ['node', '--input-type=module', '-e', script])).split('\n');

    expect(loaded.filter((url) => url.endsWith('/lazy-cron.module.js'))).toHaveLength(1);
    const unwanted =
      /node_modules\/(@nestjs\/(bullmq|terminus)|bullmq|ioredis|@electric-sql|nodemailer|preact)|src\/dashboard/;
    expect(loaded.filter((url) => unwanted.test(url))).toEqual([]);
  });
});
