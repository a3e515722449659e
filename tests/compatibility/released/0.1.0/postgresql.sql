CREATE TABLE public.api_keys (
    id text NOT NULL,
    digest bytea NOT NULL,
    role text NOT NULL,
    experiments text,
    note text,
    created_at bigint NOT NULL
);
CREATE TABLE public.changes (
    id integer NOT NULL,
    experiment_id integer NOT NULL,
    made_at bigint NOT NULL,
    summary text NOT NULL
);
CREATE SEQUENCE public.changes_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.changes_id_seq OWNED BY public.changes.id;
CREATE TABLE public.checkpoints (
    experiment_id integer NOT NULL,
    settled bigint NOT NULL,
    learning bytea NOT NULL
)
WITH (toast_tuple_target='8160', fillfactor='50');
CREATE TABLE public.decisions (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    made_at bigint NOT NULL,
    status text NOT NULL,
    reported double precision,
    scale double precision,
    reports bytea,
    settled_at bigint,
    settled_order bigint,
    token bigint NOT NULL,
    expires_at bigint NOT NULL,
    default_outcome double precision,
    sums boolean NOT NULL,
    holdout boolean NOT NULL,
    counts_for_lift boolean NOT NULL,
    public boolean NOT NULL,
    request_id text,
    subject text,
    payload text,
    context bytea,
    choice bytea NOT NULL
);
CREATE TABLE public.discarded_logs (
    experiment_id integer NOT NULL,
    generation integer NOT NULL
);
CREATE TABLE public.experiments (
    id integer NOT NULL,
    name text NOT NULL,
    created_at bigint NOT NULL,
    seed bytea NOT NULL,
    created_with text NOT NULL,
    settings text NOT NULL,
    retention bigint
);
CREATE SEQUENCE public.experiments_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.experiments_id_seq OWNED BY public.experiments.id;
CREATE TABLE public.histories (
    experiment_id integer NOT NULL,
    buckets bytea NOT NULL
);
CREATE TABLE public.imported_rows (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    import_id integer NOT NULL,
    place bigint NOT NULL,
    arm text NOT NULL,
    outcome double precision NOT NULL,
    probability double precision,
    context bytea
);
CREATE TABLE public.imports (
    id integer NOT NULL,
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    started_at bigint NOT NULL,
    digest text,
    job_id integer,
    row_count bigint NOT NULL,
    arms bytea
);
CREATE SEQUENCE public.imports_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.imports_id_seq OWNED BY public.imports.id;
CREATE TABLE public.jobs (
    id integer NOT NULL,
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    created_at bigint NOT NULL,
    rebuild text NOT NULL,
    status text NOT NULL,
    done bigint NOT NULL,
    total bigint NOT NULL,
    error text,
    attempt integer NOT NULL,
    leased_until bigint NOT NULL
);
CREATE SEQUENCE public.jobs_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.jobs_id_seq OWNED BY public.jobs.id;
CREATE TABLE public.longarm_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.requests (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    request_id text NOT NULL,
    public boolean NOT NULL,
    made_at bigint NOT NULL,
    digest bytea NOT NULL
);
CREATE TABLE public.states (
    experiment_id integer NOT NULL,
    generation integer NOT NULL,
    revision bigint NOT NULL,
    next_due bigint,
    choices bigint NOT NULL,
    traffic bytea NOT NULL
)
WITH (toast_tuple_target='8160', fillfactor='50');
ALTER TABLE ONLY public.changes ALTER COLUMN id SET DEFAULT nextval('public.changes_id_seq'::regclass);
ALTER TABLE ONLY public.experiments ALTER COLUMN id SET DEFAULT nextval('public.experiments_id_seq'::regclass);
ALTER TABLE ONLY public.imports ALTER COLUMN id SET DEFAULT nextval('public.imports_id_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN id SET DEFAULT nextval('public.jobs_id_seq'::regclass);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (experiment_id);
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT decisions_pkey PRIMARY KEY (experiment_id, generation, made_at);
ALTER TABLE ONLY public.discarded_logs
    ADD CONSTRAINT discarded_logs_pkey PRIMARY KEY (experiment_id, generation);
ALTER TABLE ONLY public.experiments
    ADD CONSTRAINT experiments_name UNIQUE (name);
ALTER TABLE ONLY public.experiments
    ADD CONSTRAINT experiments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.histories
    ADD CONSTRAINT histories_pkey PRIMARY KEY (experiment_id);
ALTER TABLE ONLY public.imported_rows
    ADD CONSTRAINT imported_rows_pkey PRIMARY KEY (experiment_id, generation, import_id, place);
ALTER TABLE ONLY public.imports
    ADD CONSTRAINT imports_digest UNIQUE (experiment_id, generation, digest);
ALTER TABLE ONLY public.imports
    ADD CONSTRAINT imports_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.longarm_version
    ADD CONSTRAINT longarm_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (experiment_id, generation, request_id, public);
ALTER TABLE ONLY public.states
    ADD CONSTRAINT states_pkey PRIMARY KEY (experiment_id);
CREATE INDEX changes_experiment ON public.changes USING btree (experiment_id, id);
CREATE INDEX decisions_due ON public.decisions USING btree (experiment_id, generation, expires_at) WHERE (status = ANY (ARRAY['pending'::text, 'deferred'::text]));
CREATE INDEX decisions_settled ON public.decisions USING btree (experiment_id, generation, settled_order) WHERE (settled_order IS NOT NULL);
CREATE INDEX decisions_subject ON public.decisions USING btree (experiment_id, generation, subject, made_at) WHERE (subject IS NOT NULL);
CREATE INDEX jobs_status ON public.jobs USING btree (status);
CREATE INDEX requests_decision ON public.requests USING btree (made_at);
