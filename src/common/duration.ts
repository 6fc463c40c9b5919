export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** A length of time with its unit: `'90s'`, `'15 minutes'`, `'1h30m'`, `'7d'` or `'PT1H'`. */
export type Duration = string;

const LONGEST = 36_500 * DAY;
const UNITS: [symbol: string, ms: number, spelling: RegExp][] = [
  ['w', 7 * DAY, /^(w|wks?|weeks?)$/i],
  ['d', DAY, /^(d|days?)$/i],
  ['h', HOUR, /^(h|hrs?|hours?)$/i],
  ['m', MINUTE, /^(m|mins?|minutes?)$/i],
  ['s', SECOND, /^(s|secs?|seconds?)$/i],
  ['ms', 1, /^(ms|msecs?|millis(econds?)?)$/i],
];
const PART = /(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)(?:,?\s*(?:and\s+)?)/giy;

/** Milliseconds, or `undefined` for anything that is not a duration of fixed length, such as `'5'` or `'1 month'`. */
export function parseDuration(input: string): number | undefined {
  const text = input.trim();
  const ms = /^p/i.test(text) ? parseIso(text) : parseWords(text);
  return ms !== undefined && ms <= LONGEST ? Math.round(ms) : undefined;
}

function parseWords(text: string): number | undefined {
  let total = 0;
  let consumed = 0;
  for (const [part, amount, name = ''] of text.matchAll(PART)) {
    const unit = UNITS.find(([, , spelling]) => spelling.test(name));
    // A capital M means months in several libraries, and minutes in others.
    if (!unit || name === 'M') return undefined;
    total += Number(amount) * unit[1];
    consumed += part.length;
  }
  return consumed > 0 && consumed === text.length ? total : undefined;
}

function parseIso(text: string): number | undefined {
  try {
    const iso = Temporal.Duration.from(text);
    if (iso.years || iso.months) return undefined;
    return iso.total({ unit: 'milliseconds', relativeTo: '2000-01-01' });
  } catch {
    return undefined;
  }
}

/** `5_400_000` becomes `'1h 30m'`. With `parts`, only that many of the largest units are kept. */
export function formatDuration(ms: number, parts = Infinity): string {
  const words: string[] = [];
  let rest = Math.round(Math.abs(ms));
  for (const [symbol, size] of UNITS.slice(1)) {
    if (rest >= size) words.push(`${Math.floor(rest / size)}${symbol}`);
    rest %= size;
  }
  return words.slice(0, parts).join(' ') || '0s';
}
