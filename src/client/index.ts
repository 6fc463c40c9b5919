export type { Facts, License, LicenseStatus, Order } from '../protocol/messages.js';
export { NUDGE_PATH } from '../protocol/routes.js';
export {
  type ActiveOrder,
  type ClientLogger,
  type FleetClientOptions,
  type OrderHandler,
  RESTARTING,
} from './client.options.js';
export { type DownloadOptions, downloadRelease } from './download.js';
export { FleetClient } from './fleet-client.js';
