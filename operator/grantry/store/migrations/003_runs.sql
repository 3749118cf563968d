-- Grants, their runs and the pods that do the work. Statuses can be rebuilt from these tables and the ledger.

create table blobs (
    hash text primary key, -- sha256, in hex
    data bytea storage external not null -- comes compressed, and is read in slices
);

-- Pushed folders. A namespace can use only those whose bytes it has sent itself.
create table bundles (
    namespace text not null,
    hash      text not null references blobs,
    size      bigint not null,
    pushed_at timestamptz not null default now(),
    primary key (namespace, hash)
);

create table grants (
    account_id bigint primary key references accounts,
    namespace  text not null unique, -- where its pods run
    published  boolean not null,     -- its Grant was made
    snapshot   jsonb,                -- protocol.plans.Snapshot
    runs_made  integer not null default 0
);

create table runs (
    account_id bigint primary key references accounts,
    grant_id   bigint not null references grants,
    plan       jsonb not null, -- protocol.plans.RunPlan
    conclusion jsonb,          -- protocol.outcomes.Conclusion, from the agent container
    grading    jsonb,          -- protocol.outcomes.Grading, from the grader's pod
    inspection jsonb,          -- protocol.outcomes.Inspection, from the inspector
    ending     jsonb,          -- the controller's summary, once the run is over
    decided_at timestamptz,    -- when its paper's `cleared` was last set
    traced     boolean not null default false -- a gateway has sent its root span
);
create index untraced_runs on runs (account_id) where ending is not null and not traced;
create index runs_by_grant on runs (grant_id);

-- One Job with one pod.
create table attempts (
    id               bigint generated always as identity primary key,
    run_id           bigint not null references runs,
    stage            text not null check (stage in ('agent', 'grader', 'inspector')),
    number           integer not null,
    job              text not null,
    seconds          integer not null, -- the pod's deadline
    gpus             integer not null,
    created_at       timestamptz not null default now(),
    launched         boolean not null default false, -- its Job was made
    started_at       timestamptz,
    ended_at         timestamptz,
    ending           jsonb,  -- set when the attempt is billed
    gpu_utilization  real[], -- from the latest protocol.telemetry.GpuReport
    gpus_reported_at timestamptz,
    unique (run_id, number)
);
create unique index one_live_attempt on attempts (run_id) where ended_at is null;
create index live_jobs on attempts (job) where ended_at is null;

-- A token is valid while its row exists: the controller deletes it when its attempt or call ends.
create table tokens (
    digest     bytea primary key,
    scope      text not null check (scope in ('deliberation', 'sandbox', 'agent', 'grader', 'inspector')),
    purse_id   bigint not null references accounts,
    model      text,                     -- the one model that it may call; none for a grader
    run_id     bigint references runs,   -- none for deliberation
    attempt_id bigint references attempts,
    -- Differs from the row's xmin once it has come out of a dump. It then takes no holds until it is renewed.
    written_by xid not null default pg_current_xact_id()::xid
);
create index tokens_by_purse on tokens (purse_id);
create index tokens_by_attempt on tokens (attempt_id);

-- The pod, if any, that serves a finished run's workspace: protocol.couriers.Courier.
create table couriers (
    run_id  bigint primary key references runs,
    request text not null,
    sent_at timestamptz not null default now(),
    address text,
    problem text
);
