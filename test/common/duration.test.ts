import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatDuration, parseDuration } from '../../src/common/duration.js';

test.each([
  ['90s', 90_000],
  ['15 minutes', 900_000],
  [' 7D ', 604_800_000],
  ['1h30m', 5_400_000],
  ['1 hour, 30 mins', 5_400_000],
  ['1.5h', 5_400_000],
  ['PT1H', 3_600_000],
  ['P1W', 604_800_000],
  ['250ms', 250],
])('%j is a duration', (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test.each(['', '5', '1h30', '1M', '1 month', 'P1M', '-5s', '1,5h', 'h', '1e3s', '99999999d'])(
  '%j is refused',
  (text) => {
    expect(parseDuration(text)).toBeUndefined();
  },
);

test('what is formatted parses back', () => {
  void fc.assert(
    fc.property(fc.integer({ min: 0, max: 3e12 }), (ms) => void expect(parseDuration(formatDuration(ms))).toBe(ms)),
    { seed: 1 },
  );
});
