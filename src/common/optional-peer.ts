import { InvalidInputError } from './errors.js';

/** Runs `load`, which imports optional peer dependencies. If one is missing, the error has the install command. */
export async function importPeer<Loaded>(feature: string, packages: string, load: () => Promise<Loaded>) {
  try {
    return await load();
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.endsWith('MODULE_NOT_FOUND')) throw error;
    throw new InvalidInputError(`${feature} needs a package that is not installed. Run: npm install ${packages}`, {
      cause: error,
    });
  }
}
