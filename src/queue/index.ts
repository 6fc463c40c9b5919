export { LazyCronQueueModule } from './queue.module.js';
export type { LazyCronQueueOptions } from './queue.options.js';
