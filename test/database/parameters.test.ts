import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { arrayParameter } from '../../src/database/sql.js';
import { startApp } from '../support/app.js';

test('any text in an array parameter arrives as it was', async () => {
  const { sql } = await startApp();
  const unit = fc.constantFrom(
    '"',
    '\\',
    ',',
    '{',
    '}',
    '[',
    ' ',
    '\n',
    '\t',
    'n',
    'u',
    'null',
    'NULL',
    "'",
    'é',
    '😀',
    '\u2028',
  );
  const property = fc.asyncProperty(fc.array(fc.option(fc.string({ unit, maxLength: 5 }))), async (texts) => {
    expect(await sql('SELECT to_json($1::text[]) AS texts', [arrayParameter(texts)])).toEqual([{ texts }]);
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});
