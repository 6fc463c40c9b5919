export { type ActiveOrder, type OrderHandler, RESTARTING } from '../client/client.options.js';
export { type DownloadOptions, downloadRelease } from '../client/download.js';
export type { Facts, License, LicenseStatus, Order } from '../protocol/messages.js';
export { FleetMemberModule } from './fleet-member.module.js';
export { FleetMember, type FleetMemberOptions } from './fleet-member.service.js';
