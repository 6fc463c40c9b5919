export type { Identity } from '../admin/auth/access.options.js';
export type { Role } from '../admin/auth/caller.js';
export { LazyCronDashboardModule } from './dashboard.module.js';
export type { DashboardExtras, DashboardOptions } from './dashboard.options.js';
