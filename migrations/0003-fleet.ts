import { SqlMigration } from './sql-migration.js';

export class Fleet0000000000003 extends SqlMigration {
  readonly sql = `
-- Whoever changes installs, orders or releases first raises the revision, which makes such changes serial.
CREATE TABLE fleet_state (
  one         boolean PRIMARY KEY DEFAULT true CHECK (one),
  revision    bigint NOT NULL DEFAULT 0,
  catalog     uuid NOT NULL DEFAULT gen_random_uuid(), -- changes with any release
  run_cap     integer,                                 -- an operator's; null: the option
  slots_dealt bigint NOT NULL DEFAULT 0,
  policy      text,                                    -- the options by which the line was planned
  first_at    timestamptz,
  active_at   timestamptz,                             -- when a head was last known to be up
  resumed_at  timestamptz                              -- when one returned from a long outage
) WITH (fillfactor = 10);
INSERT INTO fleet_state DEFAULT VALUES;

CREATE TABLE member_installs (
  id                 uuid PRIMARY KEY,
  seq                bigint GENERATED ALWAYS AS IDENTITY,
  name               text NOT NULL,
  url                text NOT NULL,
  url_key            text COLLATE "C" NOT NULL,
  nudge_url          text,
  product            text COLLATE "C" NOT NULL,
  ring               text COLLATE "C",
  server             text COLLATE "C",
  time_zone          text,
  maintenance_window jsonb,
  backups            jsonb NOT NULL, -- false, or what differs from the fleet's plan
  backup_phase       float8 NOT NULL,
  backups_since      timestamptz NOT NULL,
  auto_update        boolean NOT NULL,
  probe              boolean NOT NULL,
  pinned_version     text,
  license_expires_at timestamptz,
  tags               text[] NOT NULL,
  status             text NOT NULL,  -- active, suspended, revoked
  enrolled_at        timestamptz NOT NULL,

  version            text,
  version_key        text COLLATE "C", -- sorts as SemVer does; null: not comparable
  accepts            jsonb,
  clone_url          text,
  clone_seen_at      timestamptz,
  last_order_id      uuid,
  declined           jsonb NOT NULL DEFAULT '{}', -- by version key: rolled_back or skipped
  tried_version      text,
  tries              integer NOT NULL DEFAULT 0,
  update_retry_at    timestamptz,
  misses             integer NOT NULL DEFAULT 0,  -- orders in a row that it never picked up
  unreachable_until  timestamptz,
  resting_until      timestamptz,
  expected_at        timestamptz,                 -- when it was told to poll
  backup_after       timestamptz NOT NULL,        -- its next backup is at the first slot after this
  backup_asked_at    timestamptz,                 -- or here, for a retry or an operator
  backup_failures    integer NOT NULL DEFAULT 0,
  last_backup_at     timestamptz,
  last_backup_ms     integer,

  -- Its place in line. ready_at may be too early, which admission corrects, and is never too late.
  ready_at           timestamptz,
  waiting_since      timestamptz,
  urgent             boolean NOT NULL DEFAULT false,
  behind_server      boolean NOT NULL DEFAULT false,
  holds_ring         boolean NOT NULL DEFAULT false
) WITH (autovacuum_vacuum_scale_factor = 0.02);

CREATE UNIQUE INDEX member_installs_url ON member_installs (url_key, product);
CREATE INDEX member_installs_version ON member_installs (product, ring, version_key);
-- A plan made for a small table picks any index that fits. This predicate keeps admission's from fitting it.
CREATE INDEX member_installs_server ON member_installs (server, seq) WHERE server <> '';
CREATE INDEX member_installs_line ON member_installs (urgent, ready_at, seq)
  WHERE ready_at IS NOT NULL AND NOT behind_server;
CREATE INDEX member_installs_server_line ON member_installs (server, urgent DESC, ready_at, seq) WHERE behind_server;
CREATE INDEX member_installs_holding ON member_installs (product, ring, version_key) WHERE holds_ring;

CREATE TABLE member_keys (
  hash       bytea PRIMARY KEY,
  id         bigint GENERATED ALWAYS AS IDENTITY,
  install_id uuid NOT NULL REFERENCES member_installs ON DELETE CASCADE,
  created_at timestamptz NOT NULL,
  expires_at timestamptz
);
CREATE INDEX member_keys_install ON member_keys (install_id);
CREATE INDEX member_keys_retiring ON member_keys (expires_at) WHERE expires_at IS NOT NULL;

-- All that an ordinary check-in writes. The row is narrow and updated in place, and admission never locks it.
CREATE TABLE member_contacts (
  install_id uuid PRIMARY KEY REFERENCES member_installs ON DELETE CASCADE,
  seen_at    timestamptz,
  key_id     bigint, -- the newest key that it has used
  facts      text    -- JSON
) WITH (fillfactor = 60);

CREATE TABLE member_health (
  install_id      uuid PRIMARY KEY REFERENCES member_installs ON DELETE CASCADE,
  probed_at       timestamptz NOT NULL,
  down_since      timestamptz,
  error           text,
  cert_expires_at timestamptz
) WITH (fillfactor = 60);

CREATE TABLE member_probes (
  install_id      uuid NOT NULL,
  at              timestamptz NOT NULL,
  up              boolean NOT NULL,
  status          integer,
  latency_ms      integer NOT NULL,
  error           text
);
CREATE INDEX member_probes_install ON member_probes (install_id, at);
CREATE INDEX member_probes_age ON member_probes (at);

CREATE TABLE unlicensed_installs (
  url_key       text COLLATE "C" PRIMARY KEY,
  url           text NOT NULL,
  version       text NOT NULL,
  first_seen_at timestamptz NOT NULL,
  last_seen_at  timestamptz NOT NULL
);

CREATE TABLE enrollment_tokens (
  id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  hash       bytea NOT NULL UNIQUE,
  label      text,
  defaults   jsonb NOT NULL,
  uses_left  integer NOT NULL,
  created_at timestamptz NOT NULL,
  expires_at timestamptz NOT NULL
);

CREATE TABLE fleet_releases (
  id           integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  product      text COLLATE "C" NOT NULL,
  version      text NOT NULL,
  version_key  text COLLATE "C" NOT NULL,
  critical     boolean NOT NULL,
  required     boolean NOT NULL,
  url          text,
  sha256       text,
  notes        text,
  state        text NOT NULL,  -- active, paused, halted, recalled
  ring         text,           -- the last ring that is open; null: all are
  baking_since timestamptz,
  failed       jsonb NOT NULL DEFAULT '[]', -- installs, since it was last resumed
  published_at timestamptz NOT NULL,
  moved_at     timestamptz NOT NULL,        -- published, resumed or promoted
  UNIQUE (product, version_key)
);

CREATE TABLE fleet_orders (
  id           uuid PRIMARY KEY,
  seq          bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  install_id   uuid NOT NULL REFERENCES member_installs ON DELETE CASCADE,
  kind         text NOT NULL,
  release_id   integer,
  version      text,
  from_version text,
  backup_first boolean NOT NULL,
  server       text COLLATE "C",
  created_at   timestamptz NOT NULL,
  nudge        text, -- pending, accepted, failed; null: it polls
  nudge_ms     integer,
  runner       text,
  picked_up_at timestamptz,
  expires_at   timestamptz NOT NULL,
  deadline_at  timestamptz,
  excused      boolean NOT NULL, -- given more time once, since the head was down
  outcome      text,
  inferred     boolean NOT NULL,
  closed_at    timestamptz,
  log          text
) WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.02);

CREATE INDEX fleet_orders_open ON fleet_orders (created_at) WHERE outcome IS NULL;
CREATE INDEX fleet_orders_install ON fleet_orders (install_id, seq);
CREATE INDEX fleet_orders_release ON fleet_orders (release_id, seq) WHERE release_id IS NOT NULL;

CREATE TABLE fleet_alerts (
  id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  kind       text COLLATE "C" NOT NULL,
  subject    text COLLATE "C" NOT NULL, -- an install's id, a release's, or ''
  message    text NOT NULL,
  opened_at  timestamptz NOT NULL,
  cleared_at timestamptz,
  unsent     text[] NOT NULL DEFAULT '{opened}'
);
CREATE UNIQUE INDEX fleet_alerts_open ON fleet_alerts (kind, subject) WHERE cleared_at IS NULL;
CREATE INDEX fleet_alerts_subject ON fleet_alerts (subject, id);
CREATE INDEX fleet_alerts_unsent ON fleet_alerts (id) WHERE unsent <> '{}';

CREATE TABLE fleet_audit (
  id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  at         timestamptz NOT NULL,
  actor      text NOT NULL,
  action     text NOT NULL,
  install_id uuid,
  detail     text NOT NULL
);
CREATE INDEX fleet_audit_install ON fleet_audit (install_id, id) WHERE install_id IS NOT NULL;
CREATE INDEX fleet_audit_actor ON fleet_audit (actor, id);
CREATE INDEX fleet_audit_action ON fleet_audit (action, id);
`;
}
