import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../support/process.js';

/** Each safeguard, as the file that has it, its text, and what takes its place. */
const SAFEGUARDS = {
  fence: ['scheduler/claims/completion.store.js', /\w+\.lease_token = (\w+\.token)/g, '$1 IS NOT NULL'],
  cap: ['fleet/admission/round.store.js', /revision = \$1\b/g, '$$1::bigint IS NOT NULL'],
};

/** A copy of the built package and its fixtures with one safeguard taken out. Returns the copy's root. */
export function packageWithout(safeguard) {
  if (!Object.hasOwn(SAFEGUARDS, safeguard)) throw new Error(`CHAOS_WITHOUT is fence or cap, not "${safeguard}".`);
  const [name, pattern, replacement] = SAFEGUARDS[safeguard];
  const copy = join(ROOT, 'build', `without-${safeguard}`);
  rmSync(copy, { recursive: true, force: true });
  for (const part of ['package.json', 'dist', 'build/fixtures'])
    cpSync(join(ROOT, part), join(copy, part), { recursive: true });

  const file = join(copy, 'dist/src', name);
  const code = readFileSync(file, 'utf8');
  if (!code.match(pattern)) throw new Error(`${name} no longer has ${pattern}.`);
  writeFileSync(file, code.replace(pattern, replacement));
  return copy;
}
