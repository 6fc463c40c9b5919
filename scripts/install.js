// Installs the npm dependencies when they are missing or older than the lock file.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';

const modifiedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modifiedAt('node_modules/.package-lock.json') < modifiedAt('package-lock.json')) {
  execSync('npm ci --include=dev --ignore-scripts', { stdio: 'inherit' });
}
