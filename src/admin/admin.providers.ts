import { Doctor } from './doctor.service.js';
import { TaskOverview } from './task-overview.service.js';
import { TaskOverviewStore } from './task-overview.store.js';

/** What a module with an operator's interface provides, beside `LazyCronModule`. */
export const ADMIN_PROVIDERS = [TaskOverviewStore, TaskOverview, Doctor];
