/**
 * Runs statements. In their text, `$schema` stands for the package's schema and `$now` for the database's time.
 * `bigint` and `numeric` columns arrive as numbers.
 */
export interface Sql {
  query<Row = unknown>(statement: string | Statement, values?: unknown[]): Promise<Row[]>;
  /** Only in a transaction: calls back once it has committed. The callback must not throw. */
  afterCommit?(callback: () => void): void;
}

export interface Statement {
  text: string;
  /** Planned once for each connection, where no pooler is in the way. For constant text that runs very often. */
  prepared?: boolean;
  /** May use the connections that are kept free for claims and leases. It must never wait for a long lock. */
  urgent?: boolean;
  /** Milliseconds after which its connection is taken for dead, where that must be known sooner than in 30 s. */
  patience?: number;
}

/** SQL for a timestamp as epoch milliseconds. */
export function epochMs(timestamp: string): string {
  return `(date_part('epoch', ${timestamp}) * 1000)`;
}

/** SQL for epoch milliseconds as a timestamp. */
export function fromEpochMs(ms: string): string {
  return `to_timestamp((${ms})::float8 / 1000)`;
}

const interval = (ms: string) => `${ms}::float8 * interval '1 millisecond'`;

/** SQL for the instant `ms` milliseconds after `now`. */
export function fromNow(ms: string, now = '$now'): string {
  return `(${now} + ${interval(ms)})`;
}

/** SQL for the instant `ms` milliseconds ago. */
export function ago(ms: string): string {
  return `($now - ${interval(ms)})`;
}

/** Rows turned into one array for each field, as `unnest` takes them. */
export function columns<Row>(rows: readonly Row[], ...fields: (keyof Row)[]): unknown[] {
  return fields.map((field) => arrayParameter(rows.map((row) => row[field])));
}

/**
 * An array as a parameter. A JSON array of primitives is a PostgreSQL array but for its brackets, unless it has an
 * escape that only JSON knows; and it is written many times faster than `pg` writes one.
 */
export function arrayParameter(values: unknown[]): unknown {
  if (values.some((value) => typeof value === 'object' && value !== null)) return values;
  const json = JSON.stringify(values);
  return /\\[^"\\]/.test(json) ? values : `{${json.slice(1, -1)}}`;
}
