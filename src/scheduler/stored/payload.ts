import { InvalidInputError } from '../../common/errors.js';

const MAX_PAYLOAD_BYTES = 256 * 1024;
const MAX_DEPTH = 100;
/** Escaping can double it, and a statement's parameter must fit in one string, of at most 512 million characters. */
const MAX_TOTAL_BYTES = 100 * 1024 * 1024;

/** A payload as JSON. Refuses any value that the handler would not get back as it was given. */
export function payloadText(subject: string, payload: unknown): string | null {
  if (payload === undefined) return null;
  const path: (string | number)[] = ['payload'];
  const tooLarge = () =>
    new InvalidInputError(`${subject}: payload must be at most 256 kB as JSON. Store the data, and pass its id.`);
  let budget = MAX_PAYLOAD_BYTES;

  const visit = (value: unknown): void => {
    budget -= typeof value === 'string' ? value.length + 1 : 1;
    if (budget < 0) throw tooLarge();
    const fault = path.length > MAX_DEPTH ? `circular, or nested over ${MAX_DEPTH} deep` : notJson(value);
    if (fault) throw new InvalidInputError(`${subject}: ${path.slice(0, 8).join('.')} must be JSON, but is ${fault}.`);
    if (typeof value !== 'object' || value === null) return;
    const isArray = Array.isArray(value);
    for (const [key, item] of isArray ? value.entries() : Object.entries(value)) {
      // An optional property that is absent reads as undefined too.
      if (item === undefined && !isArray) continue;
      path.push(key);
      visit(item);
      path.pop();
    }
  };
  visit(payload);

  const text = JSON.stringify(payload);
  if (Buffer.byteLength(text) > MAX_PAYLOAD_BYTES) throw tooLarge();
  return text;
}

/** `payloadText` for the items of one call, which share a statement. */
export function payloadTexts(): typeof payloadText {
  let total = 0;
  return (subject, payload) => {
    const text = payloadText(subject, payload);
    if (text === null || (total += Buffer.byteLength(text)) <= MAX_TOTAL_BYTES) return text;
    throw new InvalidInputError(
      `${subject}: the payloads of one call must be at most 100 MB together. Split the list.`,
    );
  };
}

function notJson(value: unknown): string | undefined {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return undefined;
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : String(value);
  if (typeof value !== 'object') return value === undefined ? 'undefined' : `a ${typeof value}`;
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  if (tag === 'Date') return 'a Date (pass its toISOString())';
  const isData = (tag === 'Object' || tag === 'Array') && typeof Reflect.get(value, 'toJSON') !== 'function';
  return isData ? undefined : `an instance of ${value.constructor?.name ?? tag}`;
}
