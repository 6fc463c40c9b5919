import { inspect } from 'node:util';
import { storableText } from '../common/text.js';

const ERROR_LENGTH = 8000;

/** The stack and its causes, without the error's other properties: an HTTP client's hold its credentials. */
export function describeThrown(error: unknown): string {
  const parts: string[] = [];
  try {
    for (let link = error; parts.length < 5; link = link.cause) {
      if (!Error.isError(link)) {
        parts.push(typeof link === 'string' && link ? link : `Threw ${inspect(link, { depth: 1 })}`);
        break;
      }
      const stack = String(link.stack);
      parts.push(stack.includes(link.message) && link.stack ? stack : `${link.name}: ${link.message}`);
      if (link.cause === undefined) break;
    }
  } catch {
    parts.push('Threw a value that cannot be read.');
  }
  return storableText(parts.map((part) => part.slice(0, ERROR_LENGTH)).join('\nCaused by: '), ERROR_LENGTH);
}
