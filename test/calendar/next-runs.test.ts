import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CronExpression } from '@nestjs/schedule';
import * as fc from 'fast-check';
import { daily, hourly, monthly, nextRuns, weekly } from 'nestjs-lazy-cron';
import { describe, expect, test } from 'vitest';

const next = (cron, timeZone, after, count = 1) =>
  nextRuns({ cron, timeZone }, { after: new Date(after), count }).map((date) =>
    date.toISOString().replace(':00.000', ''),
  );

// Cronos's test tables, which are not part of this repository.
const PUBLIC_CASES = process.env.CRON_CASES ?? join(import.meta.dirname, '../../../shared/cron/next-run.jsonl');

test.skipIf(!existsSync(PUBLIC_CASES))('every public next-run case passes', () => {
  const cases = readFileSync(PUBLIC_CASES, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const actual = cases.map(({ cron, timeZone, after }) =>
    nextRuns({ cron, timeZone }, { after: new Date(after) })[0].toISOString(),
  );
  expect(cases.length).toBeGreaterThan(300);
  expect(actual).toEqual(cases.map((row) => row.next));
});

describe('daylight saving', () => {
  test('S11: a time in the spring gap runs at the end of the gap', () => {
    expect(next('30 2 * * *', 'America/New_York', '2026-03-08T06:30Z', 2)).toEqual([
      '2026-03-08T07:00Z',
      '2026-03-09T06:30Z',
    ]);
  });

  test('S12: a fixed time in the repeated hour runs once', () => {
    expect(next('30 1 * * *', 'America/New_York', '2026-11-01T04:00Z', 2)).toEqual([
      '2026-11-01T05:30Z',
      '2026-11-02T06:30Z',
    ]);
  });

  test('S13: every second runs through both hours', () => {
    const after = new Date('2018-10-27T23:30Z');
    const runs = nextRuns({ cron: '* * * * * *', timeZone: 'Europe/Brussels' }, { after, count: 3 * 3600 });
    expect(runs.every((run, index) => run.getTime() === after.getTime() + (index + 1) * 1000)).toBe(true);
  });

  test('S14: a midnight that does not exist runs at one', () => {
    expect(next('0 0 * * *', 'America/Santiago', '2026-09-05T12:00Z')).toEqual(['2026-09-06T04:00Z']);
  });

  const TRANSITIONS = [
    ['America/New_York', '2026-03-08T07:00Z'],
    ['America/New_York', '2026-11-01T06:00Z'],
    ['Europe/London', '2027-03-28T01:00Z'],
    ['Australia/Lord_Howe', '2027-04-03T15:00Z'],
    ['Australia/Lord_Howe', '2027-10-02T15:30Z'],
    ['America/Santiago', '2026-04-05T03:00Z'],
    ['Antarctica/Troll', '2026-10-25T01:00Z'],
    ['Pacific/Apia', '2011-12-30T10:00Z'],
  ];
  const listed = (values) => ({ text: values.join(), has: (n) => values.includes(n), fixed: true });
  const stepped = (step) => ({ text: `*/${step}`, has: (n) => n % step === 0, fixed: false });
  const field = (largest) =>
    fc.oneof(
      fc.uniqueArray(fc.nat(largest), { minLength: 1, maxLength: 3 }).map(listed),
      fc.integer({ min: 1, max: largest }).map(stepped),
    );

  function walk(zone, minute, hour, from, after) {
    const wallAt = (time) =>
      time + Temporal.Instant.fromEpochMilliseconds(time).toZonedDateTimeISO(zone).offsetNanoseconds / 1e6;
    const matches = (wall) => minute.has(new Date(wall).getUTCMinutes()) && hour.has(new Date(wall).getUTCHours());
    for (let time = from, latest = wallAt(from); ;) {
      const wall = wallAt((time += 60_000));
      let due = !(minute.fixed && hour.fixed) && matches(wall);
      // Each time that the clock shows or skips for the first time.
      while (latest < wall) due = matches((latest += 60_000)) || due;
      if (due && time > after) return new Date(time);
    }
  }

  test('it agrees with a walk, minute by minute, around zone transitions', () => {
    const shifts = fc.integer({ min: -200, max: 200 });
    const property = fc.property(
      fc.constantFrom(...TRANSITIONS),
      field(59),
      field(4),
      shifts,
      ([timeZone, at], minute, hour, shift) => {
        const after = Date.parse(at) + shift * 60_000;
        const runs = nextRuns({ cron: `${minute.text} ${hour.text} * * *`, timeZone }, { after: new Date(after) });
        expect(runs).toEqual([walk(timeZone, minute, hour, Date.parse(at) - 240 * 60_000, after)]);
      },
    );
    void fc.assert(property, { seed: 1, numRuns: 400 });
  });

  test('each run is strictly later than the last, in any zone', () => {
    const crons = fc.constantFrom(
      '* * * * * *',
      '*/7 * * * *',
      '0 0,30 1,2 * * *',
      '@daily',
      '30 23 L * *',
      '0 9 * * 1#2',
    );
    const after = fc.date({ min: new Date('2000-01-01'), max: new Date('2040-01-01'), noInvalidDate: true });
    const property = fc.property(
      crons,
      fc.constantFrom(...Intl.supportedValuesOf('timeZone')),
      after,
      (cron, timeZone, start) => {
        const times = [start, ...nextRuns({ cron, timeZone }, { after: start, count: 20 })].map(Number);
        expect(times).toHaveLength(21);
        expect(times).toEqual([...new Set(times)].sort((a, b) => a - b));
      },
    );
    void fc.assert(property, { seed: 2, numRuns: 300 });
  });
});

describe('expressions', () => {
  test('S10: every preset of @nestjs/schedule parses', () => {
    for (const cron of Object.values(CronExpression)) expect(nextRuns({ cron })).toHaveLength(1);
  });

  test('either day field matches when both are set', () => {
    expect(next('0 0 13 * FRI', 'UTC', '2027-01-07T00:00Z', 3)).toEqual([
      '2027-01-08T00:00Z',
      '2027-01-13T00:00Z',
      '2027-01-15T00:00Z',
    ]);
  });

  test('spacing, letter case and a zone typed in lower case change nothing', () => {
    expect(next(' 0\t9  * *\u00A0Mon\r\n', ' europe/amsterdam', '2027-01-01')).toEqual(['2027-01-04T08:00Z']);
  });

  test('an interval of whole days stays at its floor', () => {
    const runs = nextRuns(
      { every: '2d', minHour: 8, timeZone: 'America/Chicago' },
      { after: new Date('2027-03-11T20:00Z'), count: 2 },
    );
    expect(runs).toEqual([new Date('2027-03-13T14:00Z'), new Date('2027-03-15T13:00Z')]);
  });

  test('the helpers write cron expressions, and refuse what would skip a month', () => {
    expect([
      hourly(),
      hourly(5),
      daily('3:15'),
      daily('8:30 PM'),
      weekly('Monday', '08:00'),
      monthly('last', '23:30'),
    ]).toEqual(['0 * * * *', '5 * * * *', '15 3 * * *', '30 20 * * *', '0 8 * * 1', '30 23 L * *']);
    expect(() => monthly(31)).toThrow("monthly(): must be 1-28 or 'last'");
    expect(() => daily('25:00')).toThrow("daily(): must be a time of day such as '08:00' or '23:30', got '25:00'");
  });
});

test('an empty TZ, as a compose file passes on an unset one, is UTC', () => {
  const script = `console.log(require('nestjs-lazy-cron').nextRuns({ cron: '0 9 * * *' }, { after: new Date(0) })[0])`;
  const options = { cwd: import.meta.dirname, env: { TZ: '' }, encoding: 'utf8' } as const;
  expect(execFileSync(process.execPath, ['-e', script], options)).toBe('1970-01-01T09:00:00.000Z\n');
});
