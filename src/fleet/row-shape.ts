import { epochMs, fromEpochMs } from '../database/sql.js';

type ColumnType = 'time' | 'text' | 'uuid' | 'boolean' | 'integer' | 'bigint' | 'float8' | 'jsonb' | 'text[]';

/** SQL for the database's time in whole milliseconds, which is all that survives a trip through JavaScript. */
export const NOW = `date_trunc('milliseconds', $now)`;

export function wholeMs(timestamp: string): string {
  return `round(${epochMs(timestamp)})`;
}

export function toDate(ms: number | null): Date | null {
  return ms === null ? null : new Date(ms);
}

/** Carries rows in and out of a statement as JSON: fields in camel case, times as epoch milliseconds. */
export class RowShape<Row> {
  private readonly fields: { field: string; column: string; type: ColumnType }[];

  constructor(readonly types: Record<keyof Row, ColumnType>) {
    this.fields = Object.entries<ColumnType>(types).map(([field, type]) => ({
      field,
      column: field.replaceAll(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
      type,
    }));
  }

  /** A select list for the row of `table`. */
  select(table: string): string {
    return this.list(({ field, column, type }) => {
      const value = `${table}.${column}`;
      return `${type === 'time' ? wholeMs(value) : value} AS "${field}"`;
    });
  }

  /** A FROM item, named `given`, for the JSON array in `parameter`. */
  given(parameter: string): string {
    const columns = this.list(({ field, type }) => `"${field}" ${type === 'time' ? 'float8' : type}`);
    return `json_to_recordset(${parameter}::json) AS given (${columns})`;
  }

  /** What follows `INSERT INTO table`, to insert the rows in `parameter`. */
  insert(parameter: string): string {
    return `(${this.columns}) SELECT ${this.values} FROM ${this.given(parameter)}`;
  }

  /** What follows `SET`, to take the values of `given`. */
  get assignments(): string {
    return `(${this.columns}) = ROW(${this.values})`;
  }

  private get columns(): string {
    return this.list(({ column }) => column);
  }

  private get values(): string {
    return this.list(({ field, type }) => (type === 'time' ? fromEpochMs(`given."${field}"`) : `given."${field}"`));
  }

  private list(each: (field: (typeof this.fields)[number]) => string): string {
    return this.fields.map(each).join(', ');
  }
}

/** SQL for the rows of `query` as one JSON array. */
export function jsonRows(query: string): string {
  return `(SELECT coalesce(json_agg(found), '[]') FROM (${query}) found)`;
}
