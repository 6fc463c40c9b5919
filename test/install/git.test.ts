import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../support/database.js';
import { copySources, npmInstall, run } from './workspace.js';

test('an install from a git URL builds the package, and brings the peers that it needs', async () => {
  const repository = copySources(join(tempFolder(), 'repository'));
  const git = (...args) =>
    run(repository, ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args]);
  await git('init');
  await git('add', '.');
  await git('commit', '--no-gpg-sign', '-m', 'The package');
  const app = tempFolder();
  writeFileSync(join(app, 'package.json'), '{}');

  await npmInstall(app, `git+file://${repository}`);

  const script = `console.log(require('nestjs-lazy-cron').nextRuns({ cron: '@daily', timeZone: 'UTC' }, { after: new Date(0), count: 1 }))`;
  expect(await run(app, ['node', '-e', script])).toBe('[ 1970-01-02T00:00:00.000Z ]');
  expect(await run(app, ['npx', '--no', '--', 'lazy-cron', '--help'])).toContain('doctor');
}, 300_000);
