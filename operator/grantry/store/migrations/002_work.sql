-- What the credit was set aside for. Statuses can be rebuilt from these tables and the ledger.

create table calls (
    account_id bigint primary key references accounts,
    uid        text not null, -- of its Call; another one means that the Call was restored
    seed       text not null,
    invited    jsonb, -- set when the call stops taking answers
    awarded_at timestamptz
);

create table proposals (
    call_id      bigint not null references calls,
    name         text not null,
    lab          text not null,
    investigator text not null,
    answer       jsonb not null,
    published    boolean not null, -- its Proposal was made, so a missing one was deleted
    decision     jsonb,            -- set by the award: society.decisions.Decision
    grant_id     bigint references accounts,
    primary key (call_id, name),
    unique (call_id, lab, investigator)
);
create index proposals_by_author on proposals (lab, investigator);
create index proposals_by_grant on proposals (grant_id);

create table reviews (
    call_id   bigint not null,
    proposal  text not null,
    question  text not null, -- a hash of what the judge was asked: a changed judge scores again
    score     double precision not null check (score between 0 and 100),
    rationale text not null,
    primary key (call_id, proposal, question),
    foreign key (call_id, proposal) references proposals on update cascade
);

-- Questions that a model kept answering badly, so that a restart does not pay to ask them again.
create table bad_answers (
    call_id  bigint not null references calls,
    question text not null,
    stamp    text not null, -- the specs' generations: an edit earns new tries
    problem  text not null,
    primary key (call_id, question)
);

create table blobs (
    hash text primary key, -- sha256, in hex
    data bytea not null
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
    cleared    boolean,
    decided_at timestamptz     -- when `cleared` last changed
);
create index runs_by_grant on runs (grant_id);

-- One Job with one pod.
create table attempts (
    id           bigint generated always as identity primary key,
    run_id       bigint not null references runs,
    stage        text not null check (stage in ('agent', 'grader', 'inspector')),
    number       integer not null,
    job          text not null,
    seconds      integer not null, -- the pod's deadline
    gpus         integer not null,
    created_at   timestamptz not null default now(),
    launched     boolean not null default false, -- its Job was made
    started_at   timestamptz,
    ended_at     timestamptz,
    ending       jsonb, -- set when the attempt is billed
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
    attempt_id bigint references attempts
);
create index tokens_by_purse on tokens (purse_id);
create index tokens_by_attempt on tokens (attempt_id);
