import { inspect } from 'node:util';
import type { z } from 'zod';
import { InvalidInputError } from './errors.js';
import { suggestion } from './text.js';

const SECRET_FIELD = /(key|secret|token|pass|password|url|webhook|smtp|connection)$|^ping|\.env\./i;
/** A URL, or a key or token of ours, in whichever field. */
const SECRET_TEXT = /:\/\/|\blc[a-z]_/;
const MOST_PROBLEMS = 5;

/**
 * Parses `input`, or throws an error that names the subject, the field, what it must be and what it was:
 * `Task "digest": minHour must be 0-23, got 24`. A schema's own messages start with "must".
 */
export function check<Schema extends z.ZodType>(subject: string, schema: Schema, input: unknown): z.output<Schema> {
  const quick = schema.safeParse(input);
  if (quick.success) return quick.data;
  const { issues } = schema.safeParse(input, { reportInput: true, error: expectation }).error ?? quick.error;
  const problems = issues.flatMap(closestBranch).slice(0, MOST_PROBLEMS).map(describe);
  throw new InvalidInputError(`${subject}: ${problems.join('; ')}`);
}

function expectation(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      if (issue.input === undefined) return 'is required';
      if (issue.expected === 'int') return 'must be a whole number';
      return `must be ${/^[aeiou]/.test(issue.expected) ? 'an' : 'a'} ${issue.expected}`;
    case 'invalid_value':
      return `must be ${issue.values.map((value) => inspect(value)).join(' or ')}`;
    case 'too_small':
      return `must ${bound(issue.origin, issue.inclusive === false ? 'more than' : 'at least', issue.minimum)}`;
    case 'too_big':
      return `must ${bound(issue.origin, issue.inclusive === false ? 'less than' : 'at most', issue.maximum)}`;
    case 'invalid_format':
      return `must be a valid ${issue.format}`;
    case 'invalid_union':
      return 'has none of the accepted forms';
    case 'unrecognized_keys': {
      const known = Object.keys((issue.inst as z.ZodObject | undefined)?.shape ?? {});
      return issue.keys.map((key) => `unknown option "${key}".${suggestion(key, known)}`).join(' ');
    }
    default:
      return undefined;
  }
}

function bound(origin: string, relation: string, limit: number | bigint): string {
  const unit = { string: 'character', array: 'item' }[origin];
  return unit ? `have ${relation} ${limit} ${unit}${limit === 1 ? '' : 's'}` : `be ${relation} ${limit}`;
}

/** A union's failure, told as that of the branch which the value got furthest into. */
function closestBranch(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const wrongShape = (inner: z.core.$ZodIssue) =>
    inner.path.length === 0 && (inner.code === 'invalid_type' || inner.code === 'invalid_value');
  const [branch] = issue.errors.filter((errors) => !errors.some(wrongShape)).toSorted((a, b) => a.length - b.length);
  return branch?.flatMap((inner) => closestBranch({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

function describe(issue: z.core.$ZodIssue): string {
  const field = issue.path.map(String).join('.');
  if (issue.code === 'unrecognized_keys') return field ? `${field} has an ${issue.message}` : issue.message;
  const { input } = issue;
  const hidden = input === undefined || (typeof input === 'string' && mayBeSecret(input, field, issue));
  // An object may hold a secret at any depth.
  const isContainer = typeof input === 'object' && input !== null && !(input instanceof Date);
  const got = hidden || isContainer ? '' : `, got ${inspect(input, { maxStringLength: 80 })}`;
  return `${field} ${issue.message}${got}`.trimStart();
}

/** Text in the place of an object is usually what belonged inside it, as in `tick: secret` or `database: url`. */
function mayBeSecret(text: string, field: string, issue: z.core.$ZodIssue): boolean {
  const replacesObject = issue.code === 'invalid_type' && issue.expected === 'object';
  return replacesObject || SECRET_FIELD.test(field) || SECRET_TEXT.test(text);
}
