import { Fleet, FleetModule } from 'nestjs-lazy-cron/fleet';
import { startApp } from '../support/app.js';

/** A real head on loopback. */
export async function startHead(options = {}, setup = {}) {
  const imports = [FleetModule.forRoot({ runCap: 2, allowAddresses: ['127.0.0.0/8'] })];
  const head = await startApp({ options, imports, ...setup });
  return {
    ...head,
    fleet: head.app.get(Fleet) as Fleet,
    /** The update orders, oldest first. A backup slot may come due at any time of day. */
    orders: () => head.sql(`SELECT * FROM $schema.fleet_orders WHERE kind = 'update' ORDER BY seq`),
  };
}
