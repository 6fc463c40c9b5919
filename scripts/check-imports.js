// Fails when a part of src imports from its own row or a later one. The rows are in docs/architecture.md.
import { globSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

const ROWS = [
  ['common'],
  ['calendar', 'protocol'],
  ['database', 'http', 'outbound'],
  ['settings', 'notify', 'client'],
  ['tasks'],
  ['scheduler'],
  ['executors', 'queue', 'gate', 'health'],
  ['(root)'],
  ['fleet', 'member', 'testing'],
  ['admin'],
  ['dashboard', 'cli'],
];

/** Parts that must load without the scheduler, and all that they may import. */
const STANDALONE = {
  client: ['common', 'protocol', 'outbound'],
  member: ['common', 'protocol', 'outbound', 'http', 'client'],
};

function partOf(file) {
  const [first, ...rest] = relative('src', file).split(sep);
  return rest.length > 0 ? first : '(root)';
}

const rowOf = (part) => ROWS.findIndex((row) => row.includes(part));

const faults = [];
for (const file of globSync('src/**/*.{ts,tsx}')) {
  const from = partOf(file);
  if (rowOf(from) < 0) faults.push(`${file}: "${from}" is in no row`);
  // The root entry point re-exports; it is not part of any row.
  if (file === join('src', 'index.ts')) continue;
  for (const [, specifier] of readFileSync(file, 'utf8').matchAll(/(?:from|import)\s*\(?'(\.[^']+)'/g)) {
    const to = partOf(join(dirname(file), specifier));
    if (to === from || to === '..') continue;
    const allowed = STANDALONE[from]?.includes(to) ?? rowOf(to) < rowOf(from);
    if (!allowed) faults.push(`${file}: "${from}" may not import "${to}" (${specifier})`);
  }
}

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
