import { Scheduler0000000000001 } from './0001-scheduler.js';
import { Outbox0000000000002 } from './0002-outbox.js';
import { Fleet0000000000003 } from './0003-fleet.js';
import type { SqlMigration } from './sql-migration.js';

export const MIGRATIONS_TABLE = 'lazy_cron_migrations';

/** In order. TypeORM reads a migration's number from the last 13 characters of its class name. */
export const MIGRATIONS: (new () => SqlMigration)[] = [Scheduler0000000000001, Outbox0000000000002, Fleet0000000000003];
