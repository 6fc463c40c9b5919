export { ManualScheduler, type ManualSchedulerOptions } from './manual-scheduler.js';
