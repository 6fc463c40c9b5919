CREATE SCHEMA dumped_schema;

CREATE TABLE dumped_schema.enrollment_tokens (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    hash bytea NOT NULL,
    label text,
    defaults jsonb NOT NULL,
    uses_left integer NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL
);

CREATE TABLE dumped_schema.fleet_alerts (
    id bigint NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    subject text NOT NULL COLLATE pg_catalog."C",
    message text NOT NULL,
    opened_at timestamp with time zone NOT NULL,
    cleared_at timestamp with time zone,
    unsent text[] DEFAULT '{opened}'::text[] NOT NULL
);

ALTER TABLE dumped_schema.fleet_alerts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dumped_schema.fleet_alerts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE dumped_schema.fleet_audit (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    install_id uuid,
    detail text NOT NULL
);

ALTER TABLE dumped_schema.fleet_audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dumped_schema.fleet_audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE dumped_schema.fleet_orders (
    id uuid NOT NULL,
    seq bigint NOT NULL,
    install_id uuid NOT NULL,
    kind text NOT NULL,
    release_id integer,
    version text,
    from_version text,
    backup_first boolean NOT NULL,
    server text COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL,
    nudge text,
    nudge_ms integer,
    runner text,
    picked_up_at timestamp with time zone,
    expires_at timestamp with time zone NOT NULL,
    deadline_at timestamp with time zone,
    excused boolean NOT NULL,
    outcome text,
    inferred boolean NOT NULL,
    closed_at timestamp with time zone,
    log text
)
WITH (fillfactor='80', autovacuum_vacuum_scale_factor='0.02');

ALTER TABLE dumped_schema.fleet_orders ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dumped_schema.fleet_orders_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE dumped_schema.fleet_releases (
    id integer NOT NULL,
    product text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL,
    version_key text NOT NULL COLLATE pg_catalog."C",
    critical boolean NOT NULL,
    required boolean NOT NULL,
    url text,
    sha256 text,
    notes text,
    state text NOT NULL,
    ring text,
    baking_since timestamp with time zone,
    failed jsonb DEFAULT '[]'::jsonb NOT NULL,
    published_at timestamp with time zone NOT NULL,
    moved_at timestamp with time zone NOT NULL
);

ALTER TABLE dumped_schema.fleet_releases ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dumped_schema.fleet_releases_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE dumped_schema.fleet_state (
    one boolean DEFAULT true NOT NULL,
    revision bigint DEFAULT 0 NOT NULL,
    catalog uuid DEFAULT gen_random_uuid() NOT NULL,
    run_cap integer,
    slots_dealt bigint DEFAULT 0 NOT NULL,
    policy text,
    first_at timestamp with time zone,
    active_at timestamp with time zone,
    resumed_at timestamp with time zone,
    CONSTRAINT fleet_state_one_check CHECK (one)
)
WITH (fillfactor='10');

CREATE TABLE dumped_schema.heartbeat (
    one boolean DEFAULT true NOT NULL,
    install uuid DEFAULT gen_random_uuid() NOT NULL,
    secret uuid DEFAULT gen_random_uuid() NOT NULL,
    beat_at timestamp with time zone,
    host text,
    CONSTRAINT heartbeat_one_check CHECK (one)
);

CREATE TABLE dumped_schema.lazy_cron_migrations (
    id integer NOT NULL,
    "timestamp" bigint NOT NULL,
    name character varying NOT NULL
);

CREATE SEQUENCE dumped_schema.lazy_cron_migrations_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE dumped_schema.lazy_cron_migrations_id_seq OWNED BY dumped_schema.lazy_cron_migrations.id;

CREATE TABLE dumped_schema.member_contacts (
    install_id uuid NOT NULL,
    seen_at timestamp with time zone,
    key_id bigint,
    facts text
)
WITH (fillfactor='60');

CREATE TABLE dumped_schema.member_health (
    install_id uuid NOT NULL,
    probed_at timestamp with time zone NOT NULL,
    down_since timestamp with time zone,
    error text,
    cert_expires_at timestamp with time zone
)
WITH (fillfactor='60');

CREATE TABLE dumped_schema.member_installs (
    id uuid NOT NULL,
    seq bigint NOT NULL,
    name text NOT NULL,
    url text NOT NULL,
    url_key text NOT NULL COLLATE pg_catalog."C",
    nudge_url text,
    product text NOT NULL COLLATE pg_catalog."C",
    ring text COLLATE pg_catalog."C",
    server text COLLATE pg_catalog."C",
    time_zone text,
    maintenance_window jsonb,
    backups jsonb NOT NULL,
    backup_phase double precision NOT NULL,
    backups_since timestamp with time zone NOT NULL,
    auto_update boolean NOT NULL,
    probe boolean NOT NULL,
    pinned_version text,
    license_expires_at timestamp with time zone,
    tags text[] NOT NULL,
    status text NOT NULL,
    enrolled_at timestamp with time zone NOT NULL,
    version text,
    version_key text COLLATE pg_catalog."C",
    accepts jsonb,
    clone_url text,
    clone_seen_at timestamp with time zone,
    last_order_id uuid,
    declined jsonb DEFAULT '{}'::jsonb NOT NULL,
    tried_version text,
    tries integer DEFAULT 0 NOT NULL,
    update_retry_at timestamp with time zone,
    misses integer DEFAULT 0 NOT NULL,
    unreachable_until timestamp with time zone,
    resting_until timestamp with time zone,
    expected_at timestamp with time zone,
    backup_after timestamp with time zone NOT NULL,
    backup_asked_at timestamp with time zone,
    backup_failures integer DEFAULT 0 NOT NULL,
    last_backup_at timestamp with time zone,
    last_backup_ms integer,
    ready_at timestamp with time zone,
    waiting_since timestamp with time zone,
    urgent boolean DEFAULT false NOT NULL,
    behind_server boolean DEFAULT false NOT NULL,
    holds_ring boolean DEFAULT false NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02');

ALTER TABLE dumped_schema.member_installs ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dumped_schema.member_installs_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE dumped_schema.member_keys (
    hash bytea NOT NULL,
    id bigint NOT NULL,
    install_id uuid NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone
);

ALTER TABLE dumped_schema.member_keys ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dumped_schema.member_keys_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE dumped_schema.member_probes (
    install_id uuid NOT NULL,
    at timestamp with time zone NOT NULL,
    up boolean NOT NULL,
    status integer,
    latency_ms integer NOT NULL,
    error text
);

CREATE TABLE dumped_schema.outbox (
    id bigint NOT NULL,
    channel text NOT NULL COLLATE pg_catalog."C",
    recipients text NOT NULL COLLATE pg_catalog."C",
    notice text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    next_try_at timestamp with time zone NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    last_error text
);

ALTER TABLE dumped_schema.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dumped_schema.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE dumped_schema.queue_workers (
    id uuid NOT NULL,
    host text NOT NULL,
    queue text NOT NULL,
    tasks text[] NOT NULL,
    seen_at timestamp with time zone NOT NULL
);

CREATE TABLE dumped_schema.scheduled_tasks (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    key text COLLATE pg_catalog."C",
    unique_key text COLLATE pg_catalog."C",
    schedule text,
    payload text,
    next_run_at timestamp with time zone,
    status text DEFAULT 'waiting'::text NOT NULL,
    attempt integer DEFAULT 0 NOT NULL,
    crashes integer DEFAULT 0 NOT NULL,
    scheduled_for timestamp with time zone,
    requested_at timestamp with time zone,
    cancel_requested boolean DEFAULT false NOT NULL,
    lease_token text,
    lease_until timestamp with time zone,
    cut_off boolean DEFAULT false NOT NULL,
    trigger text,
    host text,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    succeeded_at timestamp with time zone,
    last_error text,
    output text,
    queued_at timestamp with time zone,
    queued_due_at timestamp with time zone,
    queue_job text,
    definition jsonb,
    enabled_override boolean,
    every_override bigint,
    degraded text,
    created_at timestamp with time zone,
    seen_at timestamp with time zone,
    unseen_hours integer
)
WITH (fillfactor='45', autovacuum_vacuum_scale_factor='0.02');

ALTER TABLE dumped_schema.scheduled_tasks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dumped_schema.scheduled_tasks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE dumped_schema.settings (
    key text NOT NULL,
    value jsonb NOT NULL
);

CREATE TABLE dumped_schema.task_runs (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    key text,
    outcome text NOT NULL,
    trigger text NOT NULL,
    host text NOT NULL,
    attempt integer NOT NULL,
    due_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone NOT NULL,
    error text,
    output text
);

ALTER TABLE dumped_schema.task_runs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dumped_schema.task_runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE dumped_schema.unlicensed_installs (
    url_key text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL,
    version text NOT NULL,
    first_seen_at timestamp with time zone NOT NULL,
    last_seen_at timestamp with time zone NOT NULL
);

ALTER TABLE ONLY dumped_schema.lazy_cron_migrations ALTER COLUMN id SET DEFAULT nextval('dumped_schema.lazy_cron_migrations_id_seq'::regclass);

INSERT INTO dumped_schema.enrollment_tokens (id, hash, label, defaults, uses_left, created_at, expires_at) VALUES ('811a986c-3eda-4661-ab24-31fa5f869498', '\xa546735634736efbebcf3e13e9caf6c7721e097649c24c5e732638b7096c2cc1', 'agency', '{}', 3, '2027-03-01 00:01:00+00', '2027-03-08 00:01:00+00');

INSERT INTO dumped_schema.fleet_alerts (id, kind, subject, message, opened_at, cleared_at, unsent) OVERRIDING SYSTEM VALUE VALUES (1, 'update.failed', '309651c2-5935-4146-816e-e21d6db4e79e', 'The update of failed to 1.1.0 failed', '2027-03-01 00:01:00+00', NULL, '{}');

INSERT INTO dumped_schema.fleet_audit (id, at, actor, action, install_id, detail) OVERRIDING SYSTEM VALUE VALUES (1, '2027-03-01 00:00:00+00', 'app', 'install.enrolled', '20841873-e8a7-4c4a-b6b7-6c59e11ed7ca', 'updated, http://members.example/updated');
INSERT INTO dumped_schema.fleet_audit (id, at, actor, action, install_id, detail) OVERRIDING SYSTEM VALUE VALUES (2, '2027-03-01 00:00:00+00', 'app', 'install.enrolled', '309651c2-5935-4146-816e-e21d6db4e79e', 'failed, http://members.example/failed');
INSERT INTO dumped_schema.fleet_audit (id, at, actor, action, install_id, detail) OVERRIDING SYSTEM VALUE VALUES (3, '2027-03-01 00:00:00+00', 'app', 'install.enrolled', 'e365bf1a-6a5c-468c-8ab3-714836261b3d', 'busy, http://members.example/busy');
INSERT INTO dumped_schema.fleet_audit (id, at, actor, action, install_id, detail) OVERRIDING SYSTEM VALUE VALUES (4, '2027-03-01 00:00:00+00', 'app', 'install.enrolled', '02094a2d-69d4-4d07-a26e-e427fb325fc9', 'nightly, http://members.example/nightly');
INSERT INTO dumped_schema.fleet_audit (id, at, actor, action, install_id, detail) OVERRIDING SYSTEM VALUE VALUES (5, '2027-03-01 00:00:00+00', 'app', 'install.enrolled', '07e9757d-b2ee-4640-a1f4-3daf1735ff23', 'suspended, http://members.example/suspended');
INSERT INTO dumped_schema.fleet_audit (id, at, actor, action, install_id, detail) OVERRIDING SYSTEM VALUE VALUES (6, '2027-03-01 00:00:00+00', 'app', 'install.suspended', '07e9757d-b2ee-4640-a1f4-3daf1735ff23', 'suspended');
INSERT INTO dumped_schema.fleet_audit (id, at, actor, action, install_id, detail) OVERRIDING SYSTEM VALUE VALUES (7, '2027-03-01 00:00:00+00', 'app', 'install.backup-asked', '02094a2d-69d4-4d07-a26e-e427fb325fc9', 'nightly');
INSERT INTO dumped_schema.fleet_audit (id, at, actor, action, install_id, detail) OVERRIDING SYSTEM VALUE VALUES (8, '2027-03-01 00:01:00+00', 'app', 'release.published', NULL, '1.1.0');
INSERT INTO dumped_schema.fleet_audit (id, at, actor, action, install_id, detail) OVERRIDING SYSTEM VALUE VALUES (9, '2027-03-01 00:01:00+00', 'app', 'cap.changed', NULL, 'runCap 5');
INSERT INTO dumped_schema.fleet_audit (id, at, actor, action, install_id, detail) OVERRIDING SYSTEM VALUE VALUES (10, '2027-03-01 00:01:00+00', 'app', 'token.created', NULL, 'agency, 3 uses');
INSERT INTO dumped_schema.fleet_audit (id, at, actor, action, install_id, detail) OVERRIDING SYSTEM VALUE VALUES (11, '2027-03-01 00:01:00+00', 'app', 'install.key-rotated', '20841873-e8a7-4c4a-b6b7-6c59e11ed7ca', 'updated: overlap 7d');

INSERT INTO dumped_schema.fleet_orders (id, seq, install_id, kind, release_id, version, from_version, backup_first, server, created_at, nudge, nudge_ms, runner, picked_up_at, expires_at, deadline_at, excused, outcome, inferred, closed_at, log) OVERRIDING SYSTEM VALUE VALUES ('20321131-95a8-40fd-9d5f-b9e764da9b20', 1, '02094a2d-69d4-4d07-a26e-e427fb325fc9', 'backup', NULL, NULL, '1.0.0', false, 'rack-1', '2027-03-01 00:00:00+00', 'accepted', 99, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:10:30+00', '2027-03-01 02:00:00+00', false, 'succeeded', false, '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.fleet_orders (id, seq, install_id, kind, release_id, version, from_version, backup_first, server, created_at, nudge, nudge_ms, runner, picked_up_at, expires_at, deadline_at, excused, outcome, inferred, closed_at, log) OVERRIDING SYSTEM VALUE VALUES ('c6e5c66b-6475-4682-a0b8-eda6cea32e95', 2, '20841873-e8a7-4c4a-b6b7-6c59e11ed7ca', 'update', 1, '1.1.0', '1.0.0', false, NULL, '2027-03-01 00:01:00+00', 'accepted', 16, NULL, '2027-03-01 00:01:00+00', '2027-03-01 00:11:30+00', '2027-03-01 02:01:00+00', false, 'succeeded', false, '2027-03-01 00:01:00+00', NULL);
INSERT INTO dumped_schema.fleet_orders (id, seq, install_id, kind, release_id, version, from_version, backup_first, server, created_at, nudge, nudge_ms, runner, picked_up_at, expires_at, deadline_at, excused, outcome, inferred, closed_at, log) OVERRIDING SYSTEM VALUE VALUES ('b0d6c68e-c3ec-4111-8ff6-40b4bfd70d3b', 3, '309651c2-5935-4146-816e-e21d6db4e79e', 'update', 1, '1.1.0', '1.0.0', false, NULL, '2027-03-01 00:01:00+00', 'accepted', 17, NULL, '2027-03-01 00:01:00+00', '2027-03-01 00:11:30+00', '2027-03-01 02:01:00+00', false, 'failed', false, '2027-03-01 00:01:00+00', NULL);
INSERT INTO dumped_schema.fleet_orders (id, seq, install_id, kind, release_id, version, from_version, backup_first, server, created_at, nudge, nudge_ms, runner, picked_up_at, expires_at, deadline_at, excused, outcome, inferred, closed_at, log) OVERRIDING SYSTEM VALUE VALUES ('f7d5397a-e92e-4809-9bcb-3b4d48631ea5', 4, 'e365bf1a-6a5c-468c-8ab3-714836261b3d', 'update', 1, '1.1.0', '1.0.0', false, NULL, '2027-03-01 00:01:00+00', 'accepted', 2, NULL, '2027-03-01 00:01:00+00', '2027-03-01 00:11:30+00', '2027-03-01 02:01:00+00', false, NULL, false, NULL, NULL);

INSERT INTO dumped_schema.fleet_releases (id, product, version, version_key, critical, required, url, sha256, notes, state, ring, baking_since, failed, published_at, moved_at) OVERRIDING SYSTEM VALUE VALUES (1, 'default', '1.1.0', 'A1A1A0~', false, false, NULL, NULL, 'Fixes the export.', 'active', NULL, NULL, '["309651c2-5935-4146-816e-e21d6db4e79e"]', '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00');

INSERT INTO dumped_schema.fleet_state (one, revision, catalog, run_cap, slots_dealt, policy, first_at, active_at, resumed_at) VALUES (true, 21, '88c8c199-287c-42c1-8dfd-7d59cfc69d71', 5, 5, '30a7d6c7d8fdf689b0abb8c06648a02781572087172a73ee7c4f550fbd7adf40', '2027-03-01 00:00:00+00', '2027-03-01 00:01:00+00', NULL);

INSERT INTO dumped_schema.heartbeat (one, install, secret, beat_at, host) VALUES (true, '0dc6d400-8e45-4645-b95d-49974f64f4bc', '4df57508-3909-49f5-9df5-610b6dd2f57b', '2027-03-01 00:01:00+00', 'old-host:15038');

INSERT INTO dumped_schema.lazy_cron_migrations (id, "timestamp", name) VALUES (1, 1, 'Scheduler0000000000001');
INSERT INTO dumped_schema.lazy_cron_migrations (id, "timestamp", name) VALUES (2, 2, 'Outbox0000000000002');
INSERT INTO dumped_schema.lazy_cron_migrations (id, "timestamp", name) VALUES (3, 3, 'Fleet0000000000003');

INSERT INTO dumped_schema.member_contacts (install_id, seen_at, key_id, facts) VALUES ('07e9757d-b2ee-4640-a1f4-3daf1735ff23', NULL, NULL, NULL);
INSERT INTO dumped_schema.member_contacts (install_id, seen_at, key_id, facts) VALUES ('02094a2d-69d4-4d07-a26e-e427fb325fc9', '2027-03-01 00:00:00+00', 4, NULL);
INSERT INTO dumped_schema.member_contacts (install_id, seen_at, key_id, facts) VALUES ('309651c2-5935-4146-816e-e21d6db4e79e', '2027-03-01 00:01:00+00', 2, NULL);
INSERT INTO dumped_schema.member_contacts (install_id, seen_at, key_id, facts) VALUES ('20841873-e8a7-4c4a-b6b7-6c59e11ed7ca', '2027-03-01 00:01:00+00', 1, '{"node":"26.1.0"}');
INSERT INTO dumped_schema.member_contacts (install_id, seen_at, key_id, facts) VALUES ('e365bf1a-6a5c-468c-8ab3-714836261b3d', '2027-03-01 00:01:00+00', 3, NULL);

INSERT INTO dumped_schema.member_health (install_id, probed_at, down_since, error, cert_expires_at) VALUES ('20841873-e8a7-4c4a-b6b7-6c59e11ed7ca', '2027-03-01 00:00:00+00', NULL, NULL, NULL);
INSERT INTO dumped_schema.member_health (install_id, probed_at, down_since, error, cert_expires_at) VALUES ('309651c2-5935-4146-816e-e21d6db4e79e', '2027-03-01 00:00:00+00', NULL, NULL, NULL);
INSERT INTO dumped_schema.member_health (install_id, probed_at, down_since, error, cert_expires_at) VALUES ('e365bf1a-6a5c-468c-8ab3-714836261b3d', '2027-03-01 00:00:00+00', NULL, NULL, NULL);
INSERT INTO dumped_schema.member_health (install_id, probed_at, down_since, error, cert_expires_at) VALUES ('02094a2d-69d4-4d07-a26e-e427fb325fc9', '2027-03-01 00:00:00+00', NULL, NULL, NULL);

INSERT INTO dumped_schema.member_installs (id, seq, name, url, url_key, nudge_url, product, ring, server, time_zone, maintenance_window, backups, backup_phase, backups_since, auto_update, probe, pinned_version, license_expires_at, tags, status, enrolled_at, version, version_key, accepts, clone_url, clone_seen_at, last_order_id, declined, tried_version, tries, update_retry_at, misses, unreachable_until, resting_until, expected_at, backup_after, backup_asked_at, backup_failures, last_backup_at, last_backup_ms, ready_at, waiting_since, urgent, behind_server, holds_ring) OVERRIDING SYSTEM VALUE VALUES ('07e9757d-b2ee-4640-a1f4-3daf1735ff23', 5, 'suspended', 'http://members.example/suspended', 'members.example/suspended', 'http://members.example/suspended/fleet/v1/nudge', 'default', NULL, NULL, NULL, '{"days": [6, 0], "between": [79200000, 21600000]}', 'false', 0.4721359549995796, '2027-03-01 00:00:00+00', true, true, '1.0.0', NULL, '{}', 'suspended', '2027-03-01 00:00:00+00', '1.0.0', 'A1A0A0~', NULL, NULL, NULL, NULL, '{}', NULL, 0, NULL, 0, NULL, NULL, NULL, '2027-03-01 00:00:00+00', NULL, 0, NULL, NULL, NULL, NULL, false, false, false);
INSERT INTO dumped_schema.member_installs (id, seq, name, url, url_key, nudge_url, product, ring, server, time_zone, maintenance_window, backups, backup_phase, backups_since, auto_update, probe, pinned_version, license_expires_at, tags, status, enrolled_at, version, version_key, accepts, clone_url, clone_seen_at, last_order_id, declined, tried_version, tries, update_retry_at, misses, unreachable_until, resting_until, expected_at, backup_after, backup_asked_at, backup_failures, last_backup_at, last_backup_ms, ready_at, waiting_since, urgent, behind_server, holds_ring) OVERRIDING SYSTEM VALUE VALUES ('02094a2d-69d4-4d07-a26e-e427fb325fc9', 4, 'nightly', 'http://members.example/nightly', 'members.example/nightly', 'http://members.example/nightly/fleet/v1/nudge', 'default', NULL, 'rack-1', NULL, NULL, '{}', 0.8541019662496847, '2027-03-01 00:00:00+00', false, true, NULL, NULL, '{}', 'active', '2027-03-01 00:00:00+00', '1.0.0', 'A1A0A0~', NULL, NULL, NULL, '20321131-95a8-40fd-9d5f-b9e764da9b20', '{}', NULL, 0, NULL, 0, NULL, NULL, NULL, '2027-03-01 00:00:00+00', NULL, 0, '2027-03-01 00:00:00+00', 0, '2027-03-01 20:29:54+00', NULL, false, false, false);
INSERT INTO dumped_schema.member_installs (id, seq, name, url, url_key, nudge_url, product, ring, server, time_zone, maintenance_window, backups, backup_phase, backups_since, auto_update, probe, pinned_version, license_expires_at, tags, status, enrolled_at, version, version_key, accepts, clone_url, clone_seen_at, last_order_id, declined, tried_version, tries, update_retry_at, misses, unreachable_until, resting_until, expected_at, backup_after, backup_asked_at, backup_failures, last_backup_at, last_backup_ms, ready_at, waiting_since, urgent, behind_server, holds_ring) OVERRIDING SYSTEM VALUE VALUES ('e365bf1a-6a5c-468c-8ab3-714836261b3d', 3, 'busy', 'http://members.example/busy', 'members.example/busy', 'http://members.example/busy/fleet/v1/nudge', 'default', NULL, NULL, NULL, NULL, 'false', 0.2360679774997898, '2027-03-01 00:00:00+00', true, true, NULL, '2030-01-01 23:59:59.999+00', '{eu}', 'active', '2027-03-01 00:00:00+00', '1.0.0', 'A1A0A0~', NULL, NULL, NULL, 'f7d5397a-e92e-4809-9bcb-3b4d48631ea5', '{}', NULL, 0, NULL, 0, NULL, NULL, NULL, '2027-03-01 00:00:00+00', NULL, 0, NULL, NULL, NULL, NULL, false, false, true);
INSERT INTO dumped_schema.member_installs (id, seq, name, url, url_key, nudge_url, product, ring, server, time_zone, maintenance_window, backups, backup_phase, backups_since, auto_update, probe, pinned_version, license_expires_at, tags, status, enrolled_at, version, version_key, accepts, clone_url, clone_seen_at, last_order_id, declined, tried_version, tries, update_retry_at, misses, unreachable_until, resting_until, expected_at, backup_after, backup_asked_at, backup_failures, last_backup_at, last_backup_ms, ready_at, waiting_since, urgent, behind_server, holds_ring) OVERRIDING SYSTEM VALUE VALUES ('309651c2-5935-4146-816e-e21d6db4e79e', 2, 'failed', 'http://members.example/failed', 'members.example/failed', 'http://members.example/failed/fleet/v1/nudge', 'default', NULL, NULL, NULL, NULL, 'false', 0.6180339887498949, '2027-03-01 00:00:00+00', true, true, NULL, '2030-01-01 23:59:59.999+00', '{eu}', 'active', '2027-03-01 00:00:00+00', '1.0.0', 'A1A0A0~', NULL, NULL, NULL, 'b0d6c68e-c3ec-4111-8ff6-40b4bfd70d3b', '{}', '1.1.0', 1, '2027-03-01 00:16:00+00', 0, NULL, NULL, NULL, '2027-03-01 00:00:00+00', NULL, 0, NULL, NULL, '2027-03-01 00:16:00+00', NULL, false, false, true);
INSERT INTO dumped_schema.member_installs (id, seq, name, url, url_key, nudge_url, product, ring, server, time_zone, maintenance_window, backups, backup_phase, backups_since, auto_update, probe, pinned_version, license_expires_at, tags, status, enrolled_at, version, version_key, accepts, clone_url, clone_seen_at, last_order_id, declined, tried_version, tries, update_retry_at, misses, unreachable_until, resting_until, expected_at, backup_after, backup_asked_at, backup_failures, last_backup_at, last_backup_ms, ready_at, waiting_since, urgent, behind_server, holds_ring) OVERRIDING SYSTEM VALUE VALUES ('20841873-e8a7-4c4a-b6b7-6c59e11ed7ca', 1, 'updated', 'http://members.example/updated', 'members.example/updated', 'http://members.example/updated/fleet/v1/nudge', 'default', NULL, NULL, NULL, NULL, 'false', 0, '2027-03-01 00:00:00+00', true, true, NULL, '2030-01-01 23:59:59.999+00', '{eu}', 'active', '2027-03-01 00:00:00+00', '1.1.0', 'A1A1A0~', NULL, NULL, NULL, 'c6e5c66b-6475-4682-a0b8-eda6cea32e95', '{}', '1.1.0', 1, NULL, 0, NULL, NULL, NULL, '2027-03-01 00:00:00+00', NULL, 0, NULL, NULL, NULL, NULL, false, false, false);

INSERT INTO dumped_schema.member_keys (hash, id, install_id, created_at, expires_at) OVERRIDING SYSTEM VALUE VALUES ('\x1040701bac251af9d5303e6df74898ae26ba12400be69468ea68eaaf1ca486c5', 2, '309651c2-5935-4146-816e-e21d6db4e79e', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.member_keys (hash, id, install_id, created_at, expires_at) OVERRIDING SYSTEM VALUE VALUES ('\x5bb3ea03375d1e0f35ef7c3841a9b386e83e392671b3c4231a819a0ff7538f2a', 3, 'e365bf1a-6a5c-468c-8ab3-714836261b3d', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.member_keys (hash, id, install_id, created_at, expires_at) OVERRIDING SYSTEM VALUE VALUES ('\xd2317fa86982cdd4ed2742350023d4461ee76827e7355724f8e08e2e1f94670a', 4, '02094a2d-69d4-4d07-a26e-e427fb325fc9', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.member_keys (hash, id, install_id, created_at, expires_at) OVERRIDING SYSTEM VALUE VALUES ('\xa368b675f2de43aed0f928a0d41f272662f8ab41636ca4e16f8594b29a615b60', 5, '07e9757d-b2ee-4640-a1f4-3daf1735ff23', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.member_keys (hash, id, install_id, created_at, expires_at) OVERRIDING SYSTEM VALUE VALUES ('\x52f4333261ea29022612ccdba40ee7cb165cc53ff464f0c35abc698919d3b452', 1, '20841873-e8a7-4c4a-b6b7-6c59e11ed7ca', '2027-03-01 00:00:00+00', '2027-03-08 00:01:00+00');
INSERT INTO dumped_schema.member_keys (hash, id, install_id, created_at, expires_at) OVERRIDING SYSTEM VALUE VALUES ('\x3fd966fea19e6e346ae1583acf205e775fa0ac61697a89fc08b002be39c287a8', 6, '20841873-e8a7-4c4a-b6b7-6c59e11ed7ca', '2027-03-01 00:01:00+00', NULL);

INSERT INTO dumped_schema.member_probes (install_id, at, up, status, latency_ms, error) VALUES ('20841873-e8a7-4c4a-b6b7-6c59e11ed7ca', '2027-03-01 00:00:00+00', true, 200, 34, NULL);
INSERT INTO dumped_schema.member_probes (install_id, at, up, status, latency_ms, error) VALUES ('309651c2-5935-4146-816e-e21d6db4e79e', '2027-03-01 00:00:00+00', true, 200, 39, NULL);
INSERT INTO dumped_schema.member_probes (install_id, at, up, status, latency_ms, error) VALUES ('e365bf1a-6a5c-468c-8ab3-714836261b3d', '2027-03-01 00:00:00+00', true, 200, 31, NULL);
INSERT INTO dumped_schema.member_probes (install_id, at, up, status, latency_ms, error) VALUES ('02094a2d-69d4-4d07-a26e-e427fb325fc9', '2027-03-01 00:00:00+00', true, 200, 18, NULL);

INSERT INTO dumped_schema.outbox (id, channel, recipients, notice, created_at, next_try_at, attempts, last_error) OVERRIDING SYSTEM VALUE VALUES (1, 'fleet:hook', '', '{"kind":"update.failed","level":"alert","title":"The update of failed to 1.1.0 failed","data":{"alertId":1,"installId":"309651c2-5935-4146-816e-e21d6db4e79e"},"at":"2027-03-01T00:01:00.000Z"}', '2027-03-01 00:01:00+00', '2027-03-01 00:01:04.366+00', 1, 'The chat server is down.');
INSERT INTO dumped_schema.outbox (id, channel, recipients, notice, created_at, next_try_at, attempts, last_error) OVERRIDING SYSTEM VALUE VALUES (2, 'fleet:hook', '', '{"kind":"task.output","level":"info","title":"Not yet delivered","at":"2027-03-01T00:01:00.000Z"}', '2027-03-01 00:01:00+00', '2027-03-01 00:01:04.366+00', 1, 'The chat server is down.');

INSERT INTO dumped_schema.queue_workers (id, host, queue, tasks, seen_at) VALUES ('56f34fca-895b-41e3-9b01-bbe10bbcb875', 'worker', 'lazy-cron-queue', '{mail}', '2027-03-01 00:01:00+00');

INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (1, 'doomed', 'declared', NULL, '', NULL, NULL, NULL, 'waiting', 0, 0, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"enabled": true, "runsHere": true, "schedule": null, "timeZone": "UTC", "everyProcess": false, "evenInMaintenance": false}', NULL, NULL, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (5, 'fleet:digest', 'declared', NULL, '', '{"cron":"0 8 * * 1","timeZone":"UTC"}', NULL, '2027-03-01 08:00:00+00', 'waiting', 0, 0, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"source": "FleetModule", "system": true, "enabled": true, "runsHere": true, "schedule": {"cron": "0 8 * * 1", "timeZone": "UTC"}, "timeZone": "UTC", "description": "Sends the week''s summary.", "everyProcess": false, "evenInMaintenance": false}', NULL, NULL, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (8, 'lazy-cron:housekeeping', 'declared', NULL, '', '{"every":3600000}', NULL, '2027-03-01 01:00:00+00', 'waiting', 0, 0, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"source": "nestjs-lazy-cron", "system": true, "enabled": false, "runsHere": true, "schedule": {"every": 3600000}, "timeZone": "UTC", "description": "Trims history, and forgets tasks that no process declares any more.", "everyProcess": false, "evenInMaintenance": true}', NULL, NULL, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (9, 'local', 'declared', NULL, '', NULL, NULL, NULL, 'waiting', 0, 0, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"enabled": true, "runsHere": true, "schedule": {"every": 86400000}, "timeZone": "UTC", "everyProcess": true, "evenInMaintenance": false}', NULL, NULL, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (11, 'mail', 'declared', NULL, '', NULL, NULL, NULL, 'waiting', 0, 0, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"enabled": true, "runsHere": true, "schedule": null, "timeZone": "UTC", "everyProcess": false, "evenInMaintenance": false}', NULL, NULL, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (2, 'edited', 'declared', NULL, '', '{"every":21600000,"timeZone":"UTC"}', NULL, '2027-03-01 06:00:00+00', 'succeeded', 0, 0, NULL, NULL, false, NULL, NULL, false, 'run', 'old-host:15038', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL, NULL, NULL, NULL, NULL, '{"enabled": true, "runsHere": true, "schedule": {"every": 3600000}, "timeZone": "UTC", "everyProcess": false, "evenInMaintenance": false}', NULL, 21600000, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (6, 'fleet:probe', 'declared', NULL, '', '{"every":1800000}', NULL, '2027-03-01 00:30:00+00', 'succeeded', 0, 0, NULL, NULL, false, NULL, NULL, false, 'run', 'old-host:15038', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL, NULL, NULL, NULL, NULL, '{"source": "FleetModule", "system": true, "enabled": true, "runsHere": true, "schedule": {"every": 1800000}, "timeZone": "UTC", "description": "Checks each install''s URL and certificate.", "everyProcess": false, "evenInMaintenance": false}', NULL, NULL, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (3, 'fleet:alerts', 'declared', NULL, '', '{"every":1800000}', NULL, '2027-03-01 00:30:00+00', 'succeeded', 0, 0, NULL, NULL, false, NULL, NULL, false, 'run', 'old-host:15038', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL, NULL, NULL, NULL, NULL, '{"source": "FleetModule", "system": true, "enabled": true, "runsHere": true, "schedule": {"every": 1800000}, "timeZone": "UTC", "description": "Opens and clears the alerts for lasting trouble.", "everyProcess": false, "evenInMaintenance": false}', NULL, NULL, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (4, 'fleet:backup-scheduler', 'declared', NULL, '', '{"every":60000}', NULL, '2027-03-01 00:02:00+00', 'succeeded', 0, 0, NULL, NULL, false, NULL, NULL, false, 'run', 'old-host:15038', '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', NULL, NULL, NULL, NULL, NULL, '{"source": "FleetModule", "system": true, "enabled": true, "runsHere": true, "schedule": {"every": 60000}, "timeZone": "UTC", "description": "Expires silent orders, and admits installs that are due a backup or an update.", "everyProcess": false, "evenInMaintenance": true}', NULL, NULL, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (7, 'hourly', 'declared', NULL, '', '{"every":3600000}', NULL, '2027-03-01 01:00:00+00', 'succeeded', 0, 0, NULL, NULL, false, NULL, NULL, false, 'run', 'old-host:15038', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL, NULL, NULL, NULL, NULL, '{"enabled": true, "runsHere": true, "schedule": {"every": 3600000}, "timeZone": "UTC", "everyProcess": false, "evenInMaintenance": false}', NULL, NULL, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (10, 'local', 'process:471a3467-cc83-4228-af8f-6724488cdc8d', NULL, '', '{"every":86400000}', NULL, '2027-03-02 00:00:00+00', 'succeeded', 0, 0, NULL, NULL, false, NULL, NULL, false, 'run', 'old-host:15038', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL, NULL, NULL, NULL, NULL, '{"enabled": true, "runsHere": true, "schedule": {"every": 86400000}, "timeZone": "UTC", "everyProcess": true, "evenInMaintenance": false}', NULL, NULL, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (12, 'nightly', 'declared', NULL, '', '{"cron":"30 2 * * *","timeZone":"Europe/Amsterdam"}', NULL, '2027-03-01 01:30:00+00', 'waiting', 0, 0, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"enabled": true, "runsHere": true, "schedule": {"cron": "30 2 * * *", "timeZone": "Europe/Amsterdam"}, "timeZone": "Europe/Amsterdam", "everyProcess": false, "evenInMaintenance": false}', NULL, NULL, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (14, 'tenant', 'declared', NULL, '', NULL, NULL, NULL, 'waiting', 0, 0, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"enabled": true, "runsHere": true, "schedule": null, "timeZone": "UTC", "everyProcess": false, "evenInMaintenance": false}', NULL, NULL, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (13, 'switched-off', 'declared', NULL, '', '{"every":3600000}', NULL, '2027-03-01 01:00:00+00', 'succeeded', 0, 0, NULL, NULL, false, NULL, NULL, false, 'run', 'old-host:15038', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL, NULL, NULL, NULL, NULL, '{"enabled": true, "runsHere": true, "schedule": {"every": 3600000}, "timeZone": "UTC", "everyProcess": false, "evenInMaintenance": false}', false, NULL, NULL, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (16, 'tenant', 'schedule', 'globex', 'globex', '{"cron":"0 9 * * mon","timeZone":"America/Chicago"}', NULL, '2027-03-01 15:00:00+00', 'waiting', 0, 0, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (19, 'mail', 'once', 'welcome', 'welcome', NULL, '{"text":"Ünï ''quoted'' \\ \u0000 🙂","list":[1.5,null,true]}', '2027-03-01 01:01:00+00', 'waiting', 0, 0, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (15, 'tenant', 'schedule', 'acme', 'acme', '{"every":7200000}', '{"text":"Ünï ''quoted'' \\ \u0000 🙂","list":[1.5,null,true]}', '2027-03-01 02:01:00+00', 'succeeded', 0, 0, NULL, NULL, false, NULL, NULL, false, 'run', 'old-host:15038', '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (17, 'doomed', 'once', NULL, NULL, NULL, '"fail"', NULL, 'failed', 1, 0, NULL, NULL, false, NULL, NULL, false, 'run', 'old-host:15038', '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', NULL, 'Failed as asked.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (18, 'mail', 'once', NULL, NULL, NULL, '"fail"', '2027-03-01 00:06:00+00', 'failed', 1, 0, '2027-03-01 00:01:00+00', NULL, false, NULL, NULL, false, 'run', 'old-host:15038', '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', NULL, 'Failed as asked.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (20, 'mail', 'once', NULL, NULL, NULL, '"queued"', '2027-03-01 00:11:00+00', 'queued', 0, 0, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', 'lazy-cron-queue/20', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO dumped_schema.scheduled_tasks (id, name, kind, key, unique_key, schedule, payload, next_run_at, status, attempt, crashes, scheduled_for, requested_at, cancel_requested, lease_token, lease_until, cut_off, trigger, host, started_at, finished_at, succeeded_at, last_error, output, queued_at, queued_due_at, queue_job, definition, enabled_override, every_override, degraded, created_at, seen_at, unseen_hours) OVERRIDING SYSTEM VALUE VALUES (21, 'mail', 'once', NULL, NULL, NULL, '"hold"', '2027-03-01 00:01:00+00', 'running', 1, 0, NULL, NULL, false, 'BGw-n-apmqNm3', '2027-03-01 00:01:30+00', false, 'run', 'old-host:15038', '2027-03-01 00:01:00+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO dumped_schema.settings (key, value) VALUES ('timeZone', '"UTC"');

INSERT INTO dumped_schema.task_runs (id, name, key, outcome, trigger, host, attempt, due_at, started_at, finished_at, error, output) OVERRIDING SYSTEM VALUE VALUES (1, 'edited', NULL, 'succeeded', 'run', 'old-host:15038', 1, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL, 'ran edited
');
INSERT INTO dumped_schema.task_runs (id, name, key, outcome, trigger, host, attempt, due_at, started_at, finished_at, error, output) OVERRIDING SYSTEM VALUE VALUES (2, 'hourly', NULL, 'succeeded', 'run', 'old-host:15038', 1, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL, 'ran hourly
');
INSERT INTO dumped_schema.task_runs (id, name, key, outcome, trigger, host, attempt, due_at, started_at, finished_at, error, output) OVERRIDING SYSTEM VALUE VALUES (3, 'local', NULL, 'succeeded', 'run', 'old-host:15038', 1, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL, 'ran local
');
INSERT INTO dumped_schema.task_runs (id, name, key, outcome, trigger, host, attempt, due_at, started_at, finished_at, error, output) OVERRIDING SYSTEM VALUE VALUES (4, 'switched-off', NULL, 'succeeded', 'run', 'old-host:15038', 1, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL, 'ran switched-off
');
INSERT INTO dumped_schema.task_runs (id, name, key, outcome, trigger, host, attempt, due_at, started_at, finished_at, error, output) OVERRIDING SYSTEM VALUE VALUES (5, 'fleet:backup-scheduler', NULL, 'succeeded', 'run', 'old-host:15038', 1, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL, NULL);
INSERT INTO dumped_schema.task_runs (id, name, key, outcome, trigger, host, attempt, due_at, started_at, finished_at, error, output) OVERRIDING SYSTEM VALUE VALUES (6, 'fleet:probe', NULL, 'succeeded', 'run', 'old-host:15038', 1, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL, NULL);
INSERT INTO dumped_schema.task_runs (id, name, key, outcome, trigger, host, attempt, due_at, started_at, finished_at, error, output) OVERRIDING SYSTEM VALUE VALUES (7, 'fleet:alerts', NULL, 'succeeded', 'run', 'old-host:15038', 1, '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', '2027-03-01 00:00:00+00', NULL, NULL);
INSERT INTO dumped_schema.task_runs (id, name, key, outcome, trigger, host, attempt, due_at, started_at, finished_at, error, output) OVERRIDING SYSTEM VALUE VALUES (8, 'fleet:backup-scheduler', NULL, 'succeeded', 'run', 'old-host:15038', 1, '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', NULL, NULL);
INSERT INTO dumped_schema.task_runs (id, name, key, outcome, trigger, host, attempt, due_at, started_at, finished_at, error, output) OVERRIDING SYSTEM VALUE VALUES (9, 'tenant', 'acme', 'succeeded', 'run', 'old-host:15038', 1, '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', NULL, 'ran tenant
');
INSERT INTO dumped_schema.task_runs (id, name, key, outcome, trigger, host, attempt, due_at, started_at, finished_at, error, output) OVERRIDING SYSTEM VALUE VALUES (10, 'doomed', NULL, 'failed', 'run', 'old-host:15038', 1, '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', 'Failed as asked.', 'ran doomed
');
INSERT INTO dumped_schema.task_runs (id, name, key, outcome, trigger, host, attempt, due_at, started_at, finished_at, error, output) OVERRIDING SYSTEM VALUE VALUES (11, 'mail', NULL, 'failed', 'run', 'old-host:15038', 1, '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00', 'Failed as asked.', 'ran mail
');

INSERT INTO dumped_schema.unlicensed_installs (url_key, url, version, first_seen_at, last_seen_at) VALUES ('members.example/stranger', 'http://members.example/stranger', '0.9.0', '2027-03-01 00:01:00+00', '2027-03-01 00:01:00+00');

SELECT pg_catalog.setval('dumped_schema.fleet_alerts_id_seq', 1, true);

SELECT pg_catalog.setval('dumped_schema.fleet_audit_id_seq', 11, true);

SELECT pg_catalog.setval('dumped_schema.fleet_orders_seq_seq', 4, true);

SELECT pg_catalog.setval('dumped_schema.fleet_releases_id_seq', 1, true);

SELECT pg_catalog.setval('dumped_schema.lazy_cron_migrations_id_seq', 3, true);

SELECT pg_catalog.setval('dumped_schema.member_installs_seq_seq', 5, true);

SELECT pg_catalog.setval('dumped_schema.member_keys_id_seq', 6, true);

SELECT pg_catalog.setval('dumped_schema.outbox_id_seq', 2, true);

SELECT pg_catalog.setval('dumped_schema.scheduled_tasks_id_seq', 21, true);

SELECT pg_catalog.setval('dumped_schema.task_runs_id_seq', 11, true);

ALTER TABLE ONLY dumped_schema.enrollment_tokens
    ADD CONSTRAINT enrollment_tokens_hash_key UNIQUE (hash);

ALTER TABLE ONLY dumped_schema.enrollment_tokens
    ADD CONSTRAINT enrollment_tokens_pkey PRIMARY KEY (id);

ALTER TABLE ONLY dumped_schema.fleet_alerts
    ADD CONSTRAINT fleet_alerts_pkey PRIMARY KEY (id);

ALTER TABLE ONLY dumped_schema.fleet_audit
    ADD CONSTRAINT fleet_audit_pkey PRIMARY KEY (id);

ALTER TABLE ONLY dumped_schema.fleet_orders
    ADD CONSTRAINT fleet_orders_pkey PRIMARY KEY (id);

ALTER TABLE ONLY dumped_schema.fleet_orders
    ADD CONSTRAINT fleet_orders_seq_key UNIQUE (seq);

ALTER TABLE ONLY dumped_schema.fleet_releases
    ADD CONSTRAINT fleet_releases_pkey PRIMARY KEY (id);

ALTER TABLE ONLY dumped_schema.fleet_releases
    ADD CONSTRAINT fleet_releases_product_version_key_key UNIQUE (product, version_key);

ALTER TABLE ONLY dumped_schema.fleet_state
    ADD CONSTRAINT fleet_state_pkey PRIMARY KEY (one);

ALTER TABLE ONLY dumped_schema.heartbeat
    ADD CONSTRAINT heartbeat_pkey PRIMARY KEY (one);

ALTER TABLE ONLY dumped_schema.lazy_cron_migrations
    ADD CONSTRAINT lazy_cron_migrations_pkey PRIMARY KEY (id);

ALTER TABLE ONLY dumped_schema.member_contacts
    ADD CONSTRAINT member_contacts_pkey PRIMARY KEY (install_id);

ALTER TABLE ONLY dumped_schema.member_health
    ADD CONSTRAINT member_health_pkey PRIMARY KEY (install_id);

ALTER TABLE ONLY dumped_schema.member_installs
    ADD CONSTRAINT member_installs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY dumped_schema.member_keys
    ADD CONSTRAINT member_keys_pkey PRIMARY KEY (hash);

ALTER TABLE ONLY dumped_schema.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (channel, recipients, id);

ALTER TABLE ONLY dumped_schema.queue_workers
    ADD CONSTRAINT queue_workers_pkey PRIMARY KEY (id);

ALTER TABLE ONLY dumped_schema.scheduled_tasks
    ADD CONSTRAINT scheduled_tasks_pkey PRIMARY KEY (id);

ALTER TABLE ONLY dumped_schema.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (key);

ALTER TABLE ONLY dumped_schema.task_runs
    ADD CONSTRAINT task_runs_pkey PRIMARY KEY (name, id);

ALTER TABLE ONLY dumped_schema.unlicensed_installs
    ADD CONSTRAINT unlicensed_installs_pkey PRIMARY KEY (url_key);

CREATE UNIQUE INDEX fleet_alerts_open ON dumped_schema.fleet_alerts USING btree (kind, subject) WHERE (cleared_at IS NULL);

CREATE INDEX fleet_alerts_subject ON dumped_schema.fleet_alerts USING btree (subject, id);

CREATE INDEX fleet_alerts_unsent ON dumped_schema.fleet_alerts USING btree (id) WHERE (unsent <> '{}'::text[]);

CREATE INDEX fleet_audit_action ON dumped_schema.fleet_audit USING btree (action, id);

CREATE INDEX fleet_audit_actor ON dumped_schema.fleet_audit USING btree (actor, id);

CREATE INDEX fleet_audit_install ON dumped_schema.fleet_audit USING btree (install_id, id) WHERE (install_id IS NOT NULL);

CREATE INDEX fleet_orders_install ON dumped_schema.fleet_orders USING btree (install_id, seq);

CREATE INDEX fleet_orders_open ON dumped_schema.fleet_orders USING btree (created_at) WHERE (outcome IS NULL);

CREATE INDEX fleet_orders_release ON dumped_schema.fleet_orders USING btree (release_id, seq) WHERE (release_id IS NOT NULL);

CREATE INDEX member_installs_holding ON dumped_schema.member_installs USING btree (product, ring, version_key) WHERE holds_ring;

CREATE INDEX member_installs_line ON dumped_schema.member_installs USING btree (urgent, ready_at, seq) WHERE ((ready_at IS NOT NULL) AND (NOT behind_server));

CREATE INDEX member_installs_server ON dumped_schema.member_installs USING btree (server, seq) WHERE (server <> ''::text);

CREATE INDEX member_installs_server_line ON dumped_schema.member_installs USING btree (server, urgent DESC, ready_at, seq) WHERE behind_server;

CREATE UNIQUE INDEX member_installs_url ON dumped_schema.member_installs USING btree (url_key, product);

CREATE INDEX member_installs_version ON dumped_schema.member_installs USING btree (product, ring, version_key);

CREATE INDEX member_keys_install ON dumped_schema.member_keys USING btree (install_id);

CREATE INDEX member_keys_retiring ON dumped_schema.member_keys USING btree (expires_at) WHERE (expires_at IS NOT NULL);

CREATE INDEX member_probes_age ON dumped_schema.member_probes USING btree (at);

CREATE INDEX member_probes_install ON dumped_schema.member_probes USING btree (install_id, at);

CREATE INDEX outbox_age ON dumped_schema.outbox USING btree (created_at);

CREATE INDEX scheduled_tasks_due ON dumped_schema.scheduled_tasks USING btree (name, kind, next_run_at, id);

CREATE UNIQUE INDEX scheduled_tasks_key ON dumped_schema.scheduled_tasks USING btree (kind, name, unique_key) WHERE (unique_key IS NOT NULL);

CREATE INDEX task_runs_unusual ON dumped_schema.task_runs USING btree (outcome, name, id) WHERE (outcome <> 'succeeded'::text);

ALTER TABLE ONLY dumped_schema.fleet_orders
    ADD CONSTRAINT fleet_orders_install_id_fkey FOREIGN KEY (install_id) REFERENCES dumped_schema.member_installs(id) ON DELETE CASCADE;

ALTER TABLE ONLY dumped_schema.member_contacts
    ADD CONSTRAINT member_contacts_install_id_fkey FOREIGN KEY (install_id) REFERENCES dumped_schema.member_installs(id) ON DELETE CASCADE;

ALTER TABLE ONLY dumped_schema.member_health
    ADD CONSTRAINT member_health_install_id_fkey FOREIGN KEY (install_id) REFERENCES dumped_schema.member_installs(id) ON DELETE CASCADE;

ALTER TABLE ONLY dumped_schema.member_keys
    ADD CONSTRAINT member_keys_install_id_fkey FOREIGN KEY (install_id) REFERENCES dumped_schema.member_installs(id) ON DELETE CASCADE;

