import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../support/process.js';

/** What `nest new` adds that neither builds nor tests the app. */
const UNUSED = /^(@nestjs\/mau|@vitest\/coverage|oxlint|prettier)/;
const SOURCES = [
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'nest-cli.json',
  '.gitignore',
  'LICENSE',
  'README.md',
  'src',
  'migrations',
];

/** A user's shell: without what npm and Vitest have set for this test run. */
export const USER_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_local)|VITEST|NODE_ENV$|INIT_CWD$)/.test(name),
  ),
);

/** Resolves with the standard output. Rejects with all the output if the program fails. */
export async function run(cwd, [program, ...args]: string[], env = {}) {
  const options = { cwd, env: { ...USER_ENV, NO_COLOR: '1', ...env }, timeout: 280_000 };
  try {
    return (await promisify(execFile)(program, args, options)).stdout.trim();
  } catch (error: any) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

export const npmInstall = (cwd, ...packages) =>
  run(cwd, ['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...packages]);

export const tool = (name) => join(ROOT, 'node_modules/.bin', name);

/** A copy to build in, since building replaces the `dist` that other tests are using. */
export function copySources(folder) {
  mkdirSync(folder);
  for (const name of SOURCES) cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  return folder;
}

/** Builds the package with `nest build`, and resolves with the path of its tarball. */
export async function pack(folder) {
  symlinkSync(join(ROOT, 'node_modules'), join(copySources(folder), 'node_modules'));
  await run(folder, [tool('nest'), 'build']);
  return join(folder, await run(folder, ['npm', 'pack', '--ignore-scripts', '--silent']));
}

/** Makes an app of each type with `nest new`, in `folder/<type>`. They share one installation, in `folder`. */
export async function createApps(folder, types: string[]) {
  const flags = ['--skip-install', '--skip-git', '--skip-skills', '--no-observe', '--no-interactive', '-p', 'npm'];
  await Promise.all(types.map((type) => run(folder, [tool('nest'), 'new', type, '--type', type, ...flags])));
  const wanted = types.flatMap((type) => {
    const { dependencies, devDependencies } = JSON.parse(readFileSync(join(folder, type, 'package.json'), 'utf8'));
    return Object.entries({ ...dependencies, ...devDependencies }).filter(([name]) => !UNUSED.test(name));
  });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ dependencies: Object.fromEntries(wanted) }));
  await npmInstall(folder);
  for (const type of types) {
    symlinkSync(join(folder, 'node_modules'), join(folder, type, 'node_modules'));
    adoptPackage(join(folder, type, 'src'), type);
  }
}

/** Imports the module in the app's own, and adds the files of `app/` and the README's first example. */
function adoptPackage(src, type) {
  const write = (name, code) =>
    writeFileSync(
      join(src, name),
      type === 'esm' ? code : code.replaceAll(".js';", "';").replaceAll(/\bvi\./g, 'jest.'),
    );
  const read = (...path) => readFileSync(join(...path), 'utf8');
  const additions = join(import.meta.dirname, 'app');
  for (const name of readdirSync(additions)) write(name, read(additions, name));

  const imports = "import { LazyCronModule } from 'nestjs-lazy-cron';\nimport { MailModule } from './mail.js';\n";
  write(
    'app.module.ts',
    imports + read(src, 'app.module.ts').replace('imports: [', '$&LazyCronModule.forRoot(), MailModule'),
  );
  write('readme.module.ts', /```ts\n(.+?)```/s.exec(read(ROOT, 'README.md'))![1]);
  write(
    'readme.main.ts',
    read(src, 'main.ts')
      .replace('./app.module', './readme.module')
      .replace(/\.listen\(.+\)/, ".listen(0, '127.0.0.1')"),
  );
}
