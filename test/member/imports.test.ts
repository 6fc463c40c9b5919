import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../support/database.js';
import { ROOT, startProcess } from '../support/process.js';

test.each([
  ['client', /@nestjs|typeorm|undici/],
  ['member', /typeorm|node_modules\/pg|src\/scheduler|undici/],
  ['.', /undici|nodemailer/],
])('importing %s loads nothing that matches %s', async (entry, unwanted) => {
  const script = join(tempFolder(), 'imports.mjs');
  writeFileSync(
    script,
    `import { registerHooks } from 'node:module';
    registerHooks({ load: (url, context, next) => (console.log(url), next(url, context)) });
    await import(${JSON.stringify(join(ROOT, 'dist/src', entry, 'index.js'))});`,
  );
  const { exited, matching } = startProcess(script);
  expect(await exited).toMatchObject({ code: 0 });
  expect(matching(/node_modules\/zod/)).not.toEqual([]);
  expect(matching(unwanted)).toEqual([]);
});
