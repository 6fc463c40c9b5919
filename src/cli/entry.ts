import type { AppModule } from '../common/app-module.js';
import { processRole, setProcessRole } from '../common/process-role.js';

/**
 * The `lazy-cron` command and the pool worker, for a bundled app: call it from an entry file of its own.
 *
 * Pass an async function that imports the module if the app reads `processRole()` while it is being imported.
 */
export async function runLazyCron(app: AppModule | (() => Promise<AppModule>)): Promise<never> {
  const isLoader = typeof app === 'function' && !app.prototype;
  const loadApp = isLoader ? (app as () => Promise<AppModule>) : () => Promise.resolve(app as AppModule);
  if (processRole() === 'pool') return (await import('../executors/pool/worker.js')).serveRuns(loadApp);
  setProcessRole('cli');
  return (await import('./cli.js')).runCommandLine(loadApp);
}
