import { z } from 'zod';
import { limitField, type Page } from '../common/page.js';

export const cursorField = z.string().regex(/^\d{1,15}$/, { error: "must be the last page's next" });

export const newestFirstShape = { after: cursorField.optional(), limit: limitField };

/** A page from `limit + 1` rows, or fewer. */
export function pageOf<Row>(rows: Row[], limit: number, cursorOf: (last: Row) => number): Page<Row> {
  const items = rows.slice(0, limit);
  return { items, next: rows.length > limit ? String(cursorOf(items.at(-1)!)) : undefined };
}

/** A WHERE clause of the filters that were given. Values travel as parameters. */
export class Conditions {
  readonly values: unknown[] = [];
  private readonly parts = ['true'];

  get text(): string {
    return this.parts.join(' AND ');
  }

  /** Each `?` stands for `value`. Without a value, the condition is left out. */
  add(condition: string, value: unknown): this {
    if (value === undefined) return this;
    const parameter = this.parameter(value);
    return this.when(
      true,
      condition.replaceAll('?', () => parameter),
    );
  }

  when(applies: boolean, condition: string): this {
    if (applies) this.parts.push(`(${condition})`);
    return this;
  }

  parameter(value: unknown): string {
    return `$${this.values.push(value)}`;
  }
}
