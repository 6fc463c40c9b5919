import { SqlMigration } from './sql-migration.js';

export class Scheduler0000000000001 extends SqlMigration {
  readonly sql = `
CREATE TABLE settings (
  key   text PRIMARY KEY,
  value jsonb NOT NULL
);

CREATE TABLE heartbeat (
  one     boolean PRIMARY KEY DEFAULT true CHECK (one),
  install uuid NOT NULL DEFAULT gen_random_uuid(),
  secret  uuid NOT NULL DEFAULT gen_random_uuid(), -- signs the dashboard's sessions
  beat_at timestamptz,
  host    text
);
INSERT INTO heartbeat DEFAULT VALUES;

CREATE TABLE queue_workers (
  id      uuid PRIMARY KEY,
  host    text NOT NULL,
  queue   text NOT NULL,
  tasks   text[] NOT NULL,
  seen_at timestamptz NOT NULL
);

-- Everything that can come due. A claim writes no indexed column, and pages are left half empty, so that it can
-- update its row in place.
CREATE TABLE scheduled_tasks (
  id               bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name             text COLLATE "C" NOT NULL,
  kind             text COLLATE "C" NOT NULL, -- declared, schedule, once, or process:<runner>
  key              text COLLATE "C",
  unique_key       text COLLATE "C",          -- a one-off gives it up when it starts
  schedule         text,                      -- JSON
  payload          text,                      -- JSON
  next_run_at      timestamptz,               -- null: nothing is planned

  status           text NOT NULL DEFAULT 'waiting', -- running, queued, or how the last run ended
  attempt          integer NOT NULL DEFAULT 0,      -- starts of the present occurrence
  crashes          integer NOT NULL DEFAULT 0,      -- of which its process died
  scheduled_for    timestamptz,                     -- the occurrence, while it is retried
  requested_at     timestamptz,                     -- asked for during a run; replaces the computed next run
  cancel_requested boolean NOT NULL DEFAULT false,
  lease_token      text,
  lease_until      timestamptz,
  cut_off          boolean NOT NULL DEFAULT false,  -- the lease was taken over from a run that never ended
  trigger          text,
  host             text,
  started_at       timestamptz,
  finished_at      timestamptz,
  succeeded_at     timestamptz,
  last_error       text,
  output           text,                            -- so far, of the run in progress

  -- While the status is queued, next_run_at is when to check that the job is not lost.
  queued_at        timestamptz,
  queued_due_at    timestamptz,
  queue_job        text,                            -- <queue>/<job>

  -- Declared tasks only.
  definition       jsonb,
  enabled_override boolean,
  every_override   bigint,
  degraded         text,
  created_at       timestamptz,
  seen_at          timestamptz,
  unseen_hours     integer
) WITH (fillfactor = 45, autovacuum_vacuum_scale_factor = 0.02);

CREATE INDEX scheduled_tasks_due ON scheduled_tasks (name, kind, next_run_at, id);
CREATE UNIQUE INDEX scheduled_tasks_key ON scheduled_tasks (kind, name, unique_key) WHERE unique_key IS NOT NULL;

CREATE TABLE task_runs (
  id            bigint GENERATED ALWAYS AS IDENTITY,
  name          text COLLATE "C" NOT NULL,
  key           text,
  outcome       text NOT NULL,
  trigger       text NOT NULL,
  host          text NOT NULL,
  attempt       integer NOT NULL,
  due_at        timestamptz NOT NULL,
  started_at    timestamptz NOT NULL,
  finished_at   timestamptz NOT NULL,
  error         text, -- or why it was skipped
  output        text,
  PRIMARY KEY (name, id)
);
-- Finds rare outcomes in a long history. A success does not write to it.
CREATE INDEX task_runs_unusual ON task_runs (outcome, name, id) WHERE outcome <> 'succeeded';
`;
}
