import { existsSync } from 'node:fs';
import { Logger } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { type DataSource, type DataSourceOptions, InstanceChecker } from 'typeorm';
import { InvalidInputError, UnavailableError } from '../common/errors.js';
import { errorMessage } from '../common/text.js';
import type { DatabaseOptions } from './database.options.js';

export type PostgresOptions = Extract<DataSourceOptions, { type: 'postgres' }>;
type ServerSettings = Pick<
  PostgresOptions,
  'url' | 'host' | 'port' | 'username' | 'password' | 'database' | 'ssl' | 'poolSize' | 'extra'
>;

/** The database that this process uses. */
export type Target = { server: ServerSettings } | { embedded: string };

/** What to do when nothing names a database and the default folder does not exist. */
export type WithoutDatabase = 'create' | 'pretend' | 'refuse';

export const IN_MEMORY = ':memory:';
const DEFAULT_FOLDER = '.lazy-cron';
const CHOICES =
  "Set DATABASE_URL to a PostgreSQL server, or pass database: { url }, { dataSource: 'name' } or, " +
  `for a single process with a lasting disk, { embedded: '${DEFAULT_FOLDER}' } to LazyCronModule.forRoot().`;
/** The classes through which other libraries hold a database connection. */
const OTHER_CLIENTS = /^(Prisma(Client|Service)|NativeConnection|MongoClient|Sequelize|MikroORM|Kysely|(Bound)?Pool)$/;

let withoutDatabase: WithoutDatabase = 'create';

/** For a command, before it boots the app, whose own hooks may be the first to use the database. */
export function setWithoutDatabase(choice: WithoutDatabase): void {
  withoutDatabase = choice;
}

/** Decides where the tables live, and refuses to guess where a wrong guess would give each replica its own. */
export function resolveTarget({ database }: DatabaseOptions, modules: ModulesContainer): Target {
  if (database && 'embedded' in database) return database;
  if (database && 'url' in database) return { server: { ...database, url: postgresUrl('database.url', database.url) } };
  if (!database && process.env.NODE_ENV === 'test') return { embedded: IN_MEMORY };

  const { dataSources, otherClient } = findAppDatabases(modules);
  const postgres = new Map([...dataSources].filter(([, source]) => source.options.type === 'postgres'));
  const names = [...postgres.keys()].map((name) => `"${name}"`).join(', ') || 'none';
  if (database || postgres.size > 0) {
    const chosen = postgres.get(database?.dataSource ?? (postgres.size === 1 ? 'default' : ''));
    if (chosen) return { server: connectionSettings(chosen.options as PostgresOptions) };
    throw new InvalidInputError(
      `LazyCronModule: database.dataSource must name one of the app's PostgreSQL DataSources (${names}).`,
    );
  }

  if (process.env.DATABASE_URL?.trim())
    return { server: { url: postgresUrl('DATABASE_URL', process.env.DATABASE_URL) } };
  const other = otherClient ?? [...dataSources.values()][0]?.options.type;
  if (other || process.env.NODE_ENV === 'production') {
    const reason = other ? `the app has another database (${other})` : 'NODE_ENV is production';
    throw new InvalidInputError(`LazyCronModule: no PostgreSQL database was found, and ${reason}. ${CHOICES}`);
  }
  return { embedded: defaultFolder() };
}

/** A shell or cron often lacks the app's environment. A new database would ignore edits, and run every task again. */
function defaultFolder(): string {
  if (withoutDatabase === 'create' || existsSync(DEFAULT_FOLDER)) return DEFAULT_FOLDER;
  const hint = 'If the app gets DATABASE_URL from its environment, pass it here too, or use --env-file.';
  if (withoutDatabase === 'refuse') {
    throw new UnavailableError(
      `No database was found. ${hint} To start an embedded database in this folder, run "lazy-cron migrate" first.`,
    );
  }
  Logger.warn(`No database was found, so this command uses an empty one and keeps nothing. ${hint}`, 'LazyCron');
  return IN_MEMORY;
}

function findAppDatabases(modules: ModulesContainer) {
  const dataSources = new Map<string, DataSource>();
  let otherClient: string | undefined;
  for (const { token, instance, isAlias } of modules.values().flatMap((module) => module.providers.values())) {
    if (isAlias || typeof instance !== 'object' || instance === null) continue;
    if (InstanceChecker.isDataSource(instance)) {
      // @nestjs/typeorm provides a named DataSource under "<name>DataSource".
      const name = (typeof token === 'string' && /^(.+)DataSource$/.exec(token)?.[1]) || 'default';
      dataSources.set(name, instance);
    } else if (OTHER_CLIENTS.test(instance.constructor?.name)) {
      otherClient = instance.constructor.name;
    }
  }
  return { dataSources, otherClient };
}

/** How to connect, and nothing else: the app's `synchronize`, `dropSchema` and entities must never reach our tables. */
function connectionSettings(options: PostgresOptions): ServerSettings {
  const { url, host, port, username, password, database, ssl } = options.replication?.master ?? options;
  const transport = Object.entries((options.extra ?? {}) as object).filter(([key]) =>
    ['connectionString', 'host', 'port', 'user', 'password', 'database', 'ssl', 'stream'].includes(key),
  );
  return { url, host, port, username, password, database, ssl, extra: Object.fromEntries(transport) };
}

function postgresUrl(source: string, input: string): string {
  // `docker run --env-file` keeps the quotes that dotenv would drop.
  const text = input.trim().replace(/^(["'])(.*)\1$/, '$2');
  if (!/^postgres(ql)?:\/\//i.test(text)) {
    throw new InvalidInputError(`LazyCronModule: ${source} must start with postgres:// or postgresql://. ${CHOICES}`);
  }
  const url = URL.parse(text);
  if (url?.searchParams.get('sslaccept') !== 'accept_invalid_certs') return text;
  // Prisma's spelling of it; pg ignores Prisma's other parameters.
  url.searchParams.set('sslmode', 'no-verify');
  return url.href;
}

/** For the log: where the tables are, with no credentials. */
export function describeTarget(target: Target): string {
  if ('embedded' in target)
    return `embedded PostgreSQL (${target.embedded === IN_MEMORY ? 'in memory' : target.embedded})`;
  const url = URL.parse(target.server.url ?? '');
  const { host = url?.host, database = url?.pathname.slice(1) } = target.server;
  return `PostgreSQL (${[host, database].filter(Boolean).join('/') || 'the default connection'})`;
}

/** Why a connection failed. TypeORM and `pg` each parse the URL, and neither says what it was that it could not parse. */
export function describeFailure(error: unknown): string {
  const isBadUrl = error instanceof URIError || (error as NodeJS.ErrnoException).code === 'ERR_INVALID_URL';
  return isBadUrl ? 'the URL cannot be read. Percent-encode any #, /, ? or % in its password.' : errorMessage(error);
}
