import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

const SQLITE_BUSY = 5;

/**
 * Locks `folder` for this process, or returns `undefined` if it is held. Node has no `flock`, but SQLite takes the same
 * kind of lock: the kernel releases it however its owner dies, and it holds across containers that share a volume.
 */
export function lockFolder(folder: string): Disposable | undefined {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const file = new (process.getBuiltinModule('node:sqlite').DatabaseSync)(join(folder, 'lock'));
  try {
    file.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
    return file;
  } catch (error) {
    file.close();
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return undefined;
    throw error;
  }
}
