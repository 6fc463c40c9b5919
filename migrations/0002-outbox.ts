import { SqlMigration } from './sql-migration.js';

export class Outbox0000000000002 extends SqlMigration {
  readonly sql = `
-- Notices that are still to be delivered: one row for each channel, deleted on delivery.
CREATE TABLE outbox (
  id          bigint GENERATED ALWAYS AS IDENTITY,
  channel     text COLLATE "C" NOT NULL,            -- such as fleet:smtp
  recipients  text COLLATE "C" NOT NULL,            -- empty: the channel's own
  notice      text NOT NULL,                        -- JSON
  created_at  timestamptz NOT NULL,
  next_try_at timestamptz NOT NULL,                 -- also the lease of a delivery in progress
  attempts    integer NOT NULL DEFAULT 0,
  last_error  text,
  PRIMARY KEY (channel, recipients, id)
);
CREATE INDEX outbox_age ON outbox (created_at);
`;
}
