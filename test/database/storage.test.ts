import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TypeOrmModule } from '@nestjs/typeorm';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Database } from '../../src/database/database.service.js';
import { startApp } from '../support/app.js';
import { freshDatabase, freshStorage, noServer, queryServer, serverUrl, tempFolder } from '../support/database.js';
import { fixture, startProcess } from '../support/process.js';

afterEach(() => vi.unstubAllEnvs());
const unset = () => ({ ...freshStorage(), database: undefined });
const tasks = [[{ name: 'job', every: '1h' }]];

describe('with no database option', () => {
  test('the embedded database is made in .lazy-cron, and git ignores it', async () => {
    const cwd = tempFolder();
    const replica = startProcess(fixture('replica'), {
      cwd,
      env: { REPLICA: JSON.stringify({ tasks: [tasks[0][0]] }) },
    });
    await replica.waitFor(/^end job/);
    expect(existsSync(join(cwd, '.lazy-cron/.gitignore'))).toBe(true);
  });

  test('production, and an app with another database, are refused with the choices', async () => {
    class PrismaService {}
    await expect(startApp({ options: unset(), providers: [PrismaService] })).rejects.toThrow(
      /another database \(PrismaService\).*DATABASE_URL/,
    );
    vi.stubEnv('NODE_ENV', 'production');
    await expect(startApp({ options: unset() })).rejects.toThrow(/NODE_ENV is production.*DATABASE_URL.*embedded/);
    vi.stubEnv('DATABASE_URL', 'mysql://root:hunter2@db/app');
    await expect(startApp({ options: unset() })).rejects.toThrow(
      /^(?!.*hunter2).*DATABASE_URL must start with postgres/,
    );
  });

  test('under NODE_ENV=test nothing runs, whatever DATABASE_URL says, and stored work goes to memory', async () => {
    vi.stubEnv('NODE_ENV', 'test');
    vi.stubEnv('DATABASE_URL', 'postgres://127.0.0.1:1/production');
    const { cron, logs, url, outcomes } = await startApp({ options: unset(), tasks });
    expect(logs.join('\n')).toMatch(/mode disabled \(pinned by NODE_ENV=test\).*in memory/);
    await cron.dispatch('job');
    await fetch(`${url}/page`);
    expect((await cron.run()).ran).toEqual([]);
    expect(await outcomes('job')).toEqual([]);
  });
});

describe.skipIf(noServer)('on a server', () => {
  const typeOrm = (extra = {}) => TypeOrmModule.forRoot({ type: 'postgres', url: serverUrl, ...extra });

  test('DATABASE_URL works as Prisma users write it', async () => {
    vi.stubEnv(
      'DATABASE_URL',
      ` "${serverUrl.replace(/^postgres:/, 'postgresql:')}?schema=public&connection_limit=5&pgbouncer=true"\n`,
    );
    const { outcomes } = await startApp({ options: unset(), tasks });
    await expect.poll(() => outcomes('job')).toEqual(['succeeded']);
  });

  test("the app's DataSource gives the settings, and exhausting its pool stops no task", async () => {
    const { app, cron } = await startApp({
      options: unset(),
      imports: [typeOrm({ poolSize: 1 })],
      tasks: [[{ name: 'job' }]],
    });
    expect(await app.get(DataSource).transaction(() => cron.runNow('job'))).toMatchObject({ status: 'succeeded' });
  });

  test('named DataSources must be chosen from', async () => {
    const imports = [typeOrm({ name: 'main' }), typeOrm({ name: 'reports' })];
    await expect(startApp({ options: unset(), imports })).rejects.toThrow('PostgreSQL DataSources ("main", "reports")');
    const { outcomes } = await startApp({
      options: { ...freshStorage(), database: { dataSource: 'main' } },
      imports,
      tasks,
    });
    await expect.poll(() => outcomes('job')).toEqual(['succeeded']);
  });

  test("the app's global type parsers do not reach our queries", async () => {
    const { INT8, TIMESTAMPTZ } = pg.types.builtins;
    const originals = [INT8, TIMESTAMPTZ].map((oid) => [oid, pg.types.getTypeParser(oid)] as const);
    pg.types.setTypeParser(INT8, BigInt);
    pg.types.setTypeParser(TIMESTAMPTZ, String);
    try {
      const { cron } = await startApp({ tasks: [[{ name: 'job' }]] });
      await cron.runNow('job');
      expect((await cron.history()).items).toMatchObject([{ id: 1, startedAt: expect.any(Date) }]);
    } finally {
      for (const [oid, parser] of originals) pg.types.setTypeParser(oid, parser);
    }
  });

  test("the server's date style and isolation level do not reach our queries", async () => {
    const url = new URL(serverUrl);
    url.searchParams.set('options', '-c DateStyle=SQL,DMY -c default_transaction_isolation=serializable');
    const options = { ...freshStorage(), database: { url: url.href } };
    const { cron } = await startApp({ options, tasks: [[{ name: 'job' }]] });
    const at = new Date('2099-02-01T00:00Z');

    await Promise.all(Array.from({ length: 50 }, () => cron.dispatch('job', null, { at, key: 'one' })));

    expect((await cron.listDispatches('job')).items).toMatchObject([{ nextRunAt: at }]);
  });

  test('a database whose encoding cannot hold all text is refused', async () => {
    const url = await freshDatabase(`TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'`);
    await expect(startApp({ options: { database: { url } } })).rejects.toThrow("The database's encoding is LATIN1");
  });

  test.each(['a#1', 'a/b', '100%'])('the unencoded password %s fails boot with the remedy', async (password) => {
    const url = `postgres://me:${password}@127.0.0.1:1/app`;
    await expect(startApp({ options: { database: { url } } })).rejects.toThrow('Percent-encode any #, /, ? or %');
  });

  test('a server that refuses the connection fails boot with the cause', async () => {
    await expect(startApp({ options: { database: { url: 'postgres://me:hunter2@127.0.0.1:1/app' } } })).rejects.toThrow(
      /^LazyCron cannot open its database: connect ECONNREFUSED 127.0.0.1:1$/,
    );
  });

  test('with migrate: false, boot asks for the migration, and the printed SQL does it', async () => {
    const options = { ...freshStorage(), migrate: false };
    let script;
    const configure = async (app) => {
      app.get(Database).onModuleInit();
      script = await (await app.get(Database).migrator()).script();
    };
    await expect(startApp({ options, configure })).rejects.toThrow('Run "npx lazy-cron migrate"');
    await queryServer(script);
    const { outcomes } = await startApp({ options, tasks });
    await expect.poll(() => outcomes('job')).toEqual(['succeeded']);
  });
});

test('a newer schema is used if its migrations only add, and refused if one breaks', async () => {
  const options = freshStorage();
  for (const name of ['AddsAColumn0000000000098', 'BreakingChange0000000000099']) {
    const { sql, close } = await startApp({ options });
    await sql('INSERT INTO $schema.lazy_cron_migrations (timestamp, name) VALUES (99, $1)', [name]);
    await close();
  }
  await expect(startApp({ options })).rejects.toThrow('is too new for this version');
});
