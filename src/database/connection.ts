import pg from 'pg';
import { DataSource } from 'typeorm';
import { MIGRATIONS, MIGRATIONS_TABLE } from '../../migrations/index.js';
import { MINUTE, SECOND } from '../common/duration.js';
import { ConflictError, InvalidInputError, NotFoundError } from '../common/errors.js';
import { errorMessage } from '../common/text.js';
import { EmbeddedPool, EmbeddedServer } from './embedded.js';
import type { PostgresOptions, Target } from './target.js';

const DEFAULT_POOL_SIZE = 6;
/** Connections that only urgent statements may take, so that a flood of other work cannot cost a run its lease. */
const RESERVED = 2;
const CONNECT_TIMEOUT = 10 * SECOND;
/** A connection that answers nothing for this long is taken for dead, and replaced. */
const ANSWER_TIMEOUT = 30 * SECOND;

const { INT8, NUMERIC, TIMESTAMPTZ, JSON: JSON_TYPE, JSONB } = pg.types.builtins;
/** Our own, since apps change the global parsers of these types. */
const PARSERS: Partial<Record<number, (text: string) => unknown>> = {
  [INT8]: Number,
  [NUMERIC]: Number,
  [TIMESTAMPTZ]: (text) => new Date(text),
  [JSON_TYPE]: JSON.parse,
  [JSONB]: JSON.parse,
};

/**
 * A pooler invents the process id that it gives its clients, so this matches only on a session of our own, where
 * settings and prepared statements are safe. A prepared plan outlives the size of the table that it was made for:
 * one made while a queue was empty must not scan it once it holds a million rows.
 */
const TUNE_OWN_SESSION = `
  SELECT set_config('enable_seqscan', 'off', false), set_config('enable_mergejoin', 'off', false),
         set_config('jit', 'off', false), set_config('DateStyle', 'ISO', false),
         set_config('default_transaction_isolation', 'read committed', false)
  WHERE $2 OR pg_backend_pid() = $1`;

/** The package's own TypeORM DataSource, and the pool beneath it. */
export class Connection {
  readonly dataSource: DataSource;
  private readonly ownSessions = new WeakSet<pg.ClientBase>();
  /** When each connection last answered, by `performance.now()`. `Infinity` during work that is not safe to cut. */
  private readonly heardAt = new Map<pg.Client, number>();
  private readonly waiting: (() => void)[] = [];
  private ordinarySlots: number;

  private constructor(
    settings: Partial<PostgresOptions>,
    schema: string,
    private readonly embedded?: EmbeddedServer,
  ) {
    const poolSize = settings.poolSize ?? DEFAULT_POOL_SIZE;
    this.ordinarySlots = Math.max(1, poolSize - RESERVED);
    this.dataSource = new DataSource({
      ...settings,
      type: 'postgres',
      driver: embedded ? { ...pg, Pool: EmbeddedPool } : pg,
      schema,
      poolSize,
      applicationName: 'nestjs-lazy-cron',
      connectTimeoutMS: CONNECT_TIMEOUT,
      installExtensions: false,
      migrations: MIGRATIONS,
      migrationsTableName: MIGRATIONS_TABLE,
      // A broken idle connection is replaced; an outage shows in the statements that fail.
      poolErrorHandler: () => {},
      extra: {
        ...(settings.extra as object),
        min: 1,
        idleTimeoutMillis: 5 * MINUTE,
        allowExitOnIdle: true,
        keepAlive: true,
        keepAliveInitialDelayMillis: MINUTE,
        types: { getTypeParser: (oid: number): unknown => PARSERS[oid] ?? pg.types.getTypeParser(oid) },
        onConnect: (client: pg.Client) => this.tune(client),
      },
    });
  }

  static async open(target: Target, schema: string): Promise<Connection> {
    let connection: Connection;
    if ('server' in target) {
      connection = new Connection(target.server, schema);
    } else {
      const server = await EmbeddedServer.open(target.embedded);
      const login = { username: 'postgres', database: 'postgres', ssl: false };
      connection = new Connection({ ...login, poolSize: 1, extra: { stream: () => server.connect() } }, schema, server);
    }
    try {
      await connection.dataSource.initialize();
      return connection;
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  private get pool(): pg.Pool {
    return (this.dataSource.driver as unknown as { master: pg.Pool }).master;
  }

  /** Lends a client to `work`. It returns to the pool unless the connection itself may be at fault. */
  async withClient<T>(urgent: boolean, work: (client: pg.PoolClient) => Promise<T>): Promise<T> {
    if (!urgent && this.ordinarySlots-- <= 0) await new Promise<void>((turn) => this.waiting.push(turn));
    let client: pg.PoolClient | undefined;
    let broken = false;
    try {
      client = await this.pool.connect();
      if (!urgent) this.hear(client, Infinity);
      return await work(client);
    } catch (error) {
      broken = !isOrdinaryRefusal(error);
      throw error;
    } finally {
      if (client) this.hear(client, performance.now());
      client?.release(broken);
      if (!urgent && this.ordinarySlots++ < 0) this.waiting.shift()?.();
    }
  }

  /**
   * Sends a statement, and waits `patience` for its answer. What silences one connection, such as a failover or a
   * firewall, has usually silenced the rest, so those go with it: each would cost another such wait.
   */
  async send(client: pg.PoolClient, query: pg.QueryConfig, patience = ANSWER_TIMEOUT): Promise<pg.QueryResult> {
    const sentAt = performance.now();
    const timeout = this.embedded ? ANSWER_TIMEOUT : Math.min(patience, ANSWER_TIMEOUT);
    try {
      return await client.query(Object.assign(query, { query_timeout: timeout }));
    } catch (error) {
      if (!this.embedded && errorMessage(error) === 'Query read timeout') {
        for (const [other, at] of this.heardAt) if (other === client || at < sentAt) other.connection.stream.destroy();
      }
      throw error;
    }
  }

  canPrepare(client: pg.ClientBase): boolean {
    return this.ownSessions.has(client);
  }

  /** A client outside the pool, not yet connected. */
  newClient(): pg.Client {
    const { options } = this.pool;
    // The pool hides the password from spreading.
    return new pg.Client({ ...options, password: options.password });
  }

  async close(): Promise<void> {
    if (this.dataSource.isInitialized) await this.dataSource.destroy();
    await this.embedded?.close();
  }

  private hear(client: pg.Client, at: number): void {
    if (this.heardAt.has(client)) this.heardAt.set(client, at);
  }

  private async tune(client: pg.Client & { processID?: number }): Promise<void> {
    // pg emits a lost connection on the client as well as failing its statement; unheard, that ends the process.
    client.on('error', () => {}).on('end', () => this.heardAt.delete(client));
    this.heardAt.set(client, performance.now());
    const values = [client.processID ?? 0, Boolean(this.embedded)];
    const { rowCount } = await client.query({
      text: TUNE_OWN_SESSION,
      values,
      query_timeout: CONNECT_TIMEOUT,
    } as pg.QueryConfig);
    if (rowCount) this.ownSessions.add(client);
  }
}

/**
 * Whether `error` is about the caller's data and not about the connection. After any other, such as the one from a
 * server that a failover has left read-only, a new connection may do better.
 */
function isOrdinaryRefusal(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return /^2[23]/.test(error.code ?? '');
  return error instanceof InvalidInputError || error instanceof NotFoundError || error instanceof ConflictError;
}
