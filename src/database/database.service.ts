import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import type pg from 'pg';
import { Clock } from '../common/clock.js';
import { UnavailableError } from '../common/errors.js';
import { memoize } from '../common/memoize.js';
import { LAZY_CRON_OPTIONS } from '../common/options.token.js';
import { settlesWithin } from '../common/timers.js';
import { Connection } from './connection.js';
import type { DatabaseOptions } from './database.options.js';
import { FolderBusyError } from './embedded.js';
import { Migrator } from './migrator.js';
import type { Sql, Statement } from './sql.js';
import { describeFailure, resolveTarget, type Target } from './target.js';

/** The timeout frees the locks of a process that was frozen or cut off in the middle of a transaction. */
const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '20s'`;
/** In watch mode, the process being replaced may hold the embedded folder for a moment longer. */
const FOLDER_WAIT = { tries: 20, pause: 100 };

/**
 * Hides the value of each `$1::type` from the planner. When it can see them, it plans a prepared statement again for
 * each call, which takes several times as long as running it.
 */
const plannedOnce = memoize(1000, (text) => text.replaceAll(/\$\d+::(\w+(?:\[\])?)/g, '(SELECT $&)::$1'));

/** The package's tables. It connects and migrates when first used. */
@Injectable()
export class Database implements Sql, OnModuleInit {
  private readonly logger = new Logger('LazyCron');
  private resolvedTarget?: Target;
  private connecting?: Promise<Connection>;
  private migrating?: Promise<Connection>;
  private usable?: Connection;
  private saidBusy = false;
  private closed = false;
  private readonly expand = memoize(1000, (source) => ({
    name: hash('sha256', source, 'base64url'),
    text: source.replaceAll('$schema', `"${this.schema}"`).replaceAll('$now', 'statement_timestamp()'),
  }));

  constructor(
    @Inject(LAZY_CRON_OPTIONS) private readonly options: DatabaseOptions,
    private readonly clock: Clock,
    private readonly modules: ModulesContainer,
  ) {}

  onModuleInit(): void {
    this.resolvedTarget ??= resolveTarget(this.options, this.modules);
  }

  get schema(): string {
    return this.options.schema;
  }

  get target(): Target {
    // A unit test compiles its module and never initialises it.
    if (process.env.NODE_ENV === 'test') this.resolvedTarget ??= resolveTarget(this.options, this.modules);
    if (this.resolvedTarget) return this.resolvedTarget;
    throw new UnavailableError('LazyCron was used before the app was initialised. Call it from onModuleInit or later.');
  }

  /** An embedded database has one connection: inside `transaction`, use only the `Sql` that it passes. */
  get isEmbedded(): boolean {
    return 'embedded' in this.target;
  }

  async query<Row = unknown>(statement: string | Statement, values?: unknown[]): Promise<Row[]> {
    const connection = this.usable ?? (await this.connection());
    const urgent = typeof statement !== 'string' && statement.urgent === true;
    return connection.withClient(urgent, (client) => this.send<Row>(connection, client, statement, values));
  }

  /** Commits when `work` resolves, and rolls back when it throws. Keep it short, and do no other I/O inside. */
  async transaction<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    const committed: (() => void)[] = [];
    const result = await this.atomically((query) =>
      work({ query, afterCommit: (callback) => committed.push(callback) }),
    );
    for (const callback of committed) callback();
    return result;
  }

  protected async atomically<T>(work: (query: Sql['query']) => Promise<T>): Promise<T> {
    const connection = this.usable ?? (await this.connection());
    return connection.withClient(false, async (client) => {
      const query: Sql['query'] = (statement, values) => this.send(connection, client, statement, values);
      await query(BEGIN);
      try {
        const result = await work(query);
        await query('COMMIT');
        return result;
      } catch (error) {
        // If this fails too, the connection is gone, and the transaction with it.
        await query('ROLLBACK').catch(() => {});
        throw error;
      }
    });
  }

  /** The statement as PostgreSQL takes it, with the name to prepare it under. */
  compile(statement: string | Statement, values: unknown[] = []) {
    const source =
      typeof statement === 'string' ? statement : statement.prepared ? plannedOnce(statement.text) : statement.text;
    if (this.clock.followsDatabase || !source.includes('$now')) return { ...this.expand(source), values };
    const parameter = `($${values.length + 1}::timestamptz)`;
    return {
      ...this.expand(source.replaceAll('$now', () => parameter)),
      values: [...values, new Date(this.clock.now())],
    };
  }

  /** Connects, and makes sure that the schema is one that this code can use. */
  async open(): Promise<void> {
    await this.connection();
  }

  /**
   * A client outside the pool, not yet connected.
   * @internal Left out of the published types, which would otherwise need `@types/pg`.
   */
  async newClient(): Promise<pg.Client> {
    return (await this.connection()).newClient();
  }

  /** Connects without touching the schema. */
  async migrator(): Promise<Migrator> {
    return new Migrator((await this.connect()).dataSource, this.schema);
  }

  /** Closing an embedded database must finish; a server that is gone must not hold up the exit beyond `patience`. */
  async close(patience: number): Promise<void> {
    this.closed = true;
    if (this.connecting) await settlesWithin(this.disconnect(), this.isEmbedded ? Infinity : patience);
  }

  private async disconnect(): Promise<void> {
    await this.migrating?.catch(() => {});
    const connection = await this.connecting?.catch(() => undefined);
    this.usable = this.migrating = this.connecting = undefined;
    await connection?.close();
  }

  private connection(): Promise<Connection> {
    return (this.migrating ??= this.prepareSchema().catch((error: unknown) => {
      this.migrating = undefined;
      throw error;
    }));
  }

  private async prepareSchema(): Promise<Connection> {
    const migrator = await this.migrator();
    if (this.options.migrate) await migrator.migrate();
    else if ((await migrator.pending()).length > 0) {
      throw new UnavailableError(`Schema "${this.schema}" is not up to date. Run "npx lazy-cron migrate".`);
    }
    return (this.usable = await this.connect());
  }

  private connect(): Promise<Connection> {
    if (this.closed) return Promise.reject(new UnavailableError('LazyCron was used after the app was closed.'));
    return (this.connecting ??= this.openTarget().catch((error: unknown) => {
      this.connecting = undefined;
      throw error;
    }));
  }

  private async openTarget(): Promise<Connection> {
    const { target } = this;
    for (let tries = 1; ; tries++) {
      try {
        return await Connection.open(target, this.schema);
      } catch (error) {
        if (!(error instanceof FolderBusyError)) {
          throw new UnavailableError(`LazyCron cannot open its database: ${describeFailure(error)}`, { cause: error });
        }
        if (this.saidBusy) throw error;
        if (tries === FOLDER_WAIT.tries) {
          this.saidBusy = true;
          this.logger.warn(error.message);
          throw error;
        }
        await sleep(FOLDER_WAIT.pause);
      }
    }
  }

  private async send<Row>(
    connection: Connection,
    client: pg.PoolClient,
    statement: string | Statement,
    values?: unknown[],
  ): Promise<Row[]> {
    const query: pg.QueryConfig = this.compile(statement, values);
    if (typeof statement === 'string' || !statement.prepared || !connection.canPrepare(client)) query.name = undefined;
    const patience = typeof statement === 'string' ? undefined : statement.patience;
    return (await connection.send(client, query, patience)).rows as Row[];
  }
}
