import type { AppModule } from '../common/app-module.js';
import { setProcessRole } from '../common/process-role.js';

/**
 * The `lazy-cron` command, for a bundled app: call it from an entry file of its own.
 *
 * Pass an async function that imports the module if the app reads `processRole()` while it is being imported.
 */
export async function runLazyCron(app: AppModule | (() => Promise<AppModule>)): Promise<never> {
  setProcessRole('cli');
  const isLoader = typeof app === 'function' && !app.prototype;
  const loadApp = isLoader ? (app as () => Promise<AppModule>) : () => Promise.resolve(app as AppModule);
  return (await import('./cli.js')).runCommandLine(loadApp);
}
