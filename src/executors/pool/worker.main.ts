import { importApp } from '../../common/app-module.js';
import { serveRuns } from './worker.js';

await serveRuns(() => importApp(process.argv[4]!, 'pool.app'));
