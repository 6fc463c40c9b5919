import { MINUTE } from '../../common/duration.js';

/** A head is stale when nothing has ticked it for this long, in any mode. */
export const STALE_HEARTBEAT_MINUTES_FLEET_HEAD = 10;

export const BACKUP_SCHEDULER = 'fleet:backup-scheduler';

export const WATCHDOG_EVERY = MINUTE;

/** With no sign of any head for this long, all were down. */
export const DOWNTIME = 2.5 * WATCHDOG_EVERY;
