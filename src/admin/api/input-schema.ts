import { z } from 'zod';
import { InvalidInputError } from '../../common/errors.js';
import { hoursField, windowField } from '../../fleet/time-window.js';
import type { Operation } from './operation.js';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

const schemas = new WeakMap<Operation, JsonSchema>();

/** Zod describes these by what their text is turned into. */
const ALSO_TEXT = new Set<unknown>([hoursField, windowField]);

function allowText({ zodSchema, jsonSchema }: { zodSchema: unknown; jsonSchema: JsonSchema }): void {
  if (!ALSO_TEXT.has(zodSchema)) return;
  const parsed = { ...jsonSchema };
  for (const key of Object.keys(parsed)) delete jsonSchema[key];
  jsonSchema.anyOf = [{ type: 'string' }, parsed];
}

export function inputSchema(operation: Operation): JsonSchema {
  if (!schemas.has(operation)) {
    const { $schema: _, ...schema } = z.toJSONSchema(operation.input, {
      io: 'input',
      unrepresentable: 'any',
      override: allowText,
    });
    schemas.set(operation, schema);
  }
  return schemas.get(operation)!;
}

/** What a query or a form needs to know of one input. */
export interface Field {
  types: string[];
  choices: string[];
  required: boolean;
  default: unknown;
}

function branches(schema: JsonSchema): JsonSchema[] {
  return schema.anyOf?.flatMap(branches) ?? [schema];
}

/** `path` may go into objects, as `changes.ring` does. */
export function fieldOf(operation: Operation, path: string): Field | undefined {
  let schema = inputSchema(operation);
  let required = false;
  for (const name of path.split('.')) {
    const owner = branches(schema).find(({ properties = {} }) => Object.hasOwn(properties, name));
    if (!owner) return undefined;
    required = owner.required?.includes(name) ?? false;
    schema = owner.properties![name] as JsonSchema;
  }
  const all = branches(schema);
  const types = all.flatMap(({ type }) => type ?? []);
  const choices = all.flatMap((branch) => branch.enum ?? []).map(String);
  return { types, choices, required: required && !types.includes('null'), default: schema.default };
}

/** Adds the text of a query or a form to `input`, each value as the type that the operation takes. */
export function fromText(
  operation: Operation,
  entries: Iterable<[string, string]>,
  input: Record<string, unknown> = {},
): Record<string, unknown> {
  const seen = new Set<string>();
  for (const [path, text] of entries) {
    const field = fieldOf(operation, path);
    if (!field) throw new InvalidInputError(`The request: unknown option "${path}".`);
    if (seen.has(path)) throw new InvalidInputError(`The request: ${path} is given twice.`);
    seen.add(path);
    const names = path.split('.');
    const last = names.pop()!;
    const owner = names.reduce((outer, name) => (outer[name] ??= {}) as Record<string, unknown>, input);
    owner[last] = valueOf(field, text);
  }
  return input;
}

/** Text that is not of the field's type stays text, for the operation to refuse by name. */
function valueOf({ types }: Field, text: string): unknown {
  const word = text.trim();
  if (types.includes('array') && !types.includes('string'))
    return text.split('\n').flatMap((line) => line.trim() || []);
  if (word === '') return types.includes('null') ? null : undefined;
  if (types.includes('boolean') && /^(true|false)$/.test(word)) return word === 'true';
  return types.includes('integer') && /^-?\d+$/.test(word) ? Number(word) : text;
}
