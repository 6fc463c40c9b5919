export { MembershipCheckController } from './check-in/membership-check.controller.js';
export { UpdateHealthReportController } from './check-in/update-health-report.controller.js';
export { FleetModule } from './fleet.module.js';
export type { FleetOptions } from './fleet.options.js';
export { Fleet } from './fleet.service.js';
export { STALE_HEARTBEAT_MINUTES_FLEET_HEAD } from './monitoring/head.js';
