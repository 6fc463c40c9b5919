import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { DynamicModule, Type } from '@nestjs/common';
import { InvalidInputError } from './errors.js';

export const DEFAULT_APP = 'dist/app.module.js';

export type AppModule = Type | DynamicModule;

/** The absolute path and export that `file` or `file#Export` stands for. `setting` is where the user names it. */
export function locateApp(reference: string, setting: string): { path: string; name: string } {
  const [, file = reference, name = 'AppModule'] = /^(.+)#([\w$]+)$/.exec(reference) ?? [];
  const path = resolve(file);
  if (existsSync(path)) return { path, name };
  throw new InvalidInputError(`There is no ${path}. Build the app, or set ${setting} to its compiled root module.`);
}

export async function importApp(reference: string, setting: string): Promise<AppModule> {
  const { path, name } = locateApp(reference, setting);
  const exports = (await import(pathToFileURL(path).href)) as Record<string, AppModule | undefined>;
  if (exports[name]) return exports[name];
  throw new InvalidInputError(
    `${path} does not export ${name}. Name the export in ${setting}, as in file.js#MyModule.`,
  );
}
