CREATE SCHEMA longarm;
CREATE FUNCTION longarm.longarm_lock(names text[], ids integer[]) RETURNS TABLE(locked_id integer, locked_revision bigint, stored_format text)
    LANGUAGE plpgsql
    AS $$
    DECLARE
        wanted integer[];
    BEGIN
        IF current_setting('transaction_read_only')::boolean THEN
            RAISE read_only_sql_transaction USING MESSAGE = 'the database is read-only';
        END IF;
        SELECT coalesce(array_agg(id ORDER BY id), '{}') INTO wanted
        FROM experiments WHERE name = ANY(names) OR id = ANY(ids);
        SELECT version_num INTO stored_format FROM longarm_version;
        FOREACH locked_id IN ARRAY wanted LOOP
            UPDATE states SET revision = revision WHERE experiment_id = locked_id
            RETURNING revision INTO locked_revision;
            IF FOUND THEN
                RETURN NEXT;
            END IF;
        END LOOP;
    END $$;
CREATE TABLE longarm.aliases (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    alias text NOT NULL,
    public boolean NOT NULL,
    subject text
);
CREATE TABLE longarm.api_keys (
    id text NOT NULL,
    digest bytea NOT NULL,
    role text NOT NULL,
    experiments text,
    note text,
    created_at bigint NOT NULL,
    local boolean
);
CREATE TABLE longarm.arm_sets (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    digest bytea NOT NULL,
    arms bytea NOT NULL
);
CREATE TABLE longarm.changes (
    experiment text NOT NULL,
    id integer NOT NULL,
    made_at bigint NOT NULL,
    summary text NOT NULL,
    details text
);
CREATE TABLE longarm.choices (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    serial bigint NOT NULL,
    arm_set bytea,
    choice bytea NOT NULL
);
CREATE TABLE longarm.decisions (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    serial bigint NOT NULL,
    made_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    status text NOT NULL,
    subject text,
    feedback bytea,
    settled_at bigint,
    settled_order bigint,
    "position" integer NOT NULL,
    served bigint,
    voided boolean
);
CREATE TABLE longarm.discarded_logs (
    experiment_id integer NOT NULL,
    generation integer NOT NULL
);
CREATE TABLE longarm.drop_notices (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    id text NOT NULL,
    decisions bigint NOT NULL,
    noticed_at bigint
);
CREATE TABLE longarm.experiments (
    id integer NOT NULL,
    name text NOT NULL,
    created_at bigint NOT NULL,
    seed bytea NOT NULL,
    created_with text NOT NULL,
    settings text NOT NULL,
    retention bigint,
    sources bytea,
    last_id integer,
    size integer
);
ALTER TABLE ONLY longarm.experiments ALTER COLUMN settings SET STORAGE EXTERNAL;
CREATE SEQUENCE longarm.experiments_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE longarm.experiments_id_seq OWNED BY longarm.experiments.id;
CREATE TABLE longarm.feedback_ids (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    digest bytea NOT NULL,
    serial bigint
);
CREATE TABLE longarm.held_reports (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    awaited bytea NOT NULL,
    digest bytea NOT NULL,
    reported_at bigint NOT NULL,
    kept_until bigint NOT NULL,
    public boolean NOT NULL,
    by_subject boolean NOT NULL,
    report text NOT NULL
);
CREATE TABLE longarm.imported_rows (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    import_id integer NOT NULL,
    place bigint NOT NULL,
    arm text NOT NULL,
    outcome double precision NOT NULL,
    probability double precision,
    context bytea,
    arms bytea,
    details bytea
);
CREATE TABLE longarm.imports (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    id integer NOT NULL,
    started_at bigint NOT NULL,
    digest text,
    job_id integer,
    row_count bigint NOT NULL,
    arms bytea
);
CREATE TABLE longarm.jobs (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    id integer NOT NULL,
    created_at bigint NOT NULL,
    kind text,
    plan text NOT NULL,
    result text,
    status text NOT NULL,
    done bigint NOT NULL,
    total bigint NOT NULL,
    error text,
    attempt integer NOT NULL,
    leased_until bigint NOT NULL,
    stalls integer,
    replay bytea
);
ALTER TABLE ONLY longarm.jobs ALTER COLUMN replay SET STORAGE EXTERNAL;
CREATE TABLE longarm.longarm_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE longarm.outcome_changes (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    settled_order bigint NOT NULL,
    serial bigint,
    change bytea NOT NULL
);
CREATE TABLE longarm.readers (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    name text NOT NULL,
    version integer NOT NULL,
    "position" bigint NOT NULL,
    state bytea NOT NULL
)
WITH (toast_tuple_target='8160', fillfactor='50');
ALTER TABLE ONLY longarm.readers ALTER COLUMN state SET STORAGE EXTERNAL;
CREATE TABLE longarm.requests (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    request_id text NOT NULL,
    public boolean NOT NULL,
    serial bigint,
    digest bytea NOT NULL
);
CREATE TABLE longarm.sessions (
    digest bytea NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE longarm.states (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    revision bigint NOT NULL,
    next_due bigint,
    traffic bytea NOT NULL
)
WITH (toast_tuple_target='8160', fillfactor='50');
CREATE TABLE longarm.steady_clock (
    id integer NOT NULL,
    "time" bigint NOT NULL,
    lag bigint NOT NULL,
    lagging_since bigint NOT NULL
);
CREATE TABLE longarm.traffic_buckets (
    experiment_id integer NOT NULL,
    buckets bytea NOT NULL
);
ALTER TABLE ONLY longarm.experiments ALTER COLUMN id SET DEFAULT nextval('longarm.experiments_id_seq'::regclass);
ALTER TABLE ONLY longarm.aliases
    ADD CONSTRAINT aliases_pkey PRIMARY KEY (experiment_id, generation, alias, public);
ALTER TABLE ONLY longarm.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY longarm.arm_sets
    ADD CONSTRAINT arm_sets_pkey PRIMARY KEY (experiment_id, generation, digest);
ALTER TABLE ONLY longarm.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (experiment, id);
ALTER TABLE ONLY longarm.choices
    ADD CONSTRAINT choices_pkey PRIMARY KEY (experiment_id, generation, serial);
ALTER TABLE ONLY longarm.decisions
    ADD CONSTRAINT decisions_pkey PRIMARY KEY (experiment_id, generation, serial);
ALTER TABLE ONLY longarm.discarded_logs
    ADD CONSTRAINT discarded_logs_pkey PRIMARY KEY (experiment_id, generation);
ALTER TABLE ONLY longarm.drop_notices
    ADD CONSTRAINT drop_notices_pkey PRIMARY KEY (experiment_id, generation, id);
ALTER TABLE ONLY longarm.experiments
    ADD CONSTRAINT experiments_name UNIQUE (name);
ALTER TABLE ONLY longarm.experiments
    ADD CONSTRAINT experiments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY longarm.feedback_ids
    ADD CONSTRAINT feedback_ids_pkey PRIMARY KEY (experiment_id, generation, digest);
ALTER TABLE ONLY longarm.held_reports
    ADD CONSTRAINT held_reports_pkey PRIMARY KEY (experiment_id, generation, awaited, digest);
ALTER TABLE ONLY longarm.imported_rows
    ADD CONSTRAINT imported_rows_pkey PRIMARY KEY (experiment_id, generation, import_id, place);
ALTER TABLE ONLY longarm.imports
    ADD CONSTRAINT imports_file UNIQUE (experiment_id, generation, digest);
ALTER TABLE ONLY longarm.imports
    ADD CONSTRAINT imports_pkey PRIMARY KEY (experiment_id, generation, id);
ALTER TABLE ONLY longarm.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (experiment_id, generation, id);
ALTER TABLE ONLY longarm.longarm_version
    ADD CONSTRAINT longarm_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY longarm.outcome_changes
    ADD CONSTRAINT outcome_changes_pkey PRIMARY KEY (experiment_id, generation, settled_order);
ALTER TABLE ONLY longarm.readers
    ADD CONSTRAINT readers_pkey PRIMARY KEY (experiment_id, generation, name);
ALTER TABLE ONLY longarm.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (experiment_id, generation, request_id, public);
ALTER TABLE ONLY longarm.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY longarm.states
    ADD CONSTRAINT states_pkey PRIMARY KEY (experiment_id);
ALTER TABLE ONLY longarm.steady_clock
    ADD CONSTRAINT steady_clock_pkey PRIMARY KEY (id);
ALTER TABLE ONLY longarm.traffic_buckets
    ADD CONSTRAINT traffic_buckets_pkey PRIMARY KEY (experiment_id);
CREATE INDEX aliases_subject ON longarm.aliases USING btree (experiment_id, generation, subject) WHERE (subject IS NOT NULL);
CREATE INDEX choices_arms ON longarm.choices USING btree (experiment_id, generation, arm_set) WHERE (arm_set IS NOT NULL);
CREATE INDEX decisions_due ON longarm.decisions USING btree (experiment_id, generation, expires_at) WHERE (status = ANY (ARRAY['pending'::text, 'deferred'::text]));
CREATE INDEX decisions_settled ON longarm.decisions USING btree (experiment_id, generation, settled_order) WHERE (settled_order IS NOT NULL);
CREATE INDEX decisions_subject ON longarm.decisions USING btree (experiment_id, generation, subject, "position", serial) WHERE (subject IS NOT NULL);
CREATE INDEX feedback_ids_decision ON longarm.feedback_ids USING btree (experiment_id, generation, serial) WHERE (serial IS NOT NULL);
CREATE INDEX held_reports_due ON longarm.held_reports USING btree (experiment_id, generation, kept_until) WHERE (kept_until IS NOT NULL);
CREATE INDEX jobs_status ON longarm.jobs USING btree (status);
CREATE INDEX outcome_changes_decision ON longarm.outcome_changes USING btree (experiment_id, generation, serial) WHERE (serial IS NOT NULL);
CREATE INDEX requests_decision ON longarm.requests USING btree (experiment_id, generation, serial) WHERE (serial IS NOT NULL);
