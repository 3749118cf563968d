-- Calls and their answers. Statuses can be rebuilt from these tables and the ledger.

create table calls (
    account_id       bigint primary key references accounts,
    uid              text not null, -- of its Call; another one means that the Call was restored
    seed             text not null,
    invited          jsonb, -- set when the call stops taking answers
    awarded_at       timestamptz,
    application_cost double precision, -- none where there is no review
    handicaps        jsonb not null default '[]', -- [lab, investigator, points], fixed as the call opens
    plan             jsonb not null default '[]', -- a planner's rounds, each with those it gave work to
    rules            jsonb, -- set by the award: society.decisions.Rules
    announcement     jsonb  -- likewise: what its judges were told of the call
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
    role         text,             -- its author's, at the award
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
    call_id  bigint not null references accounts, -- the account that paid: a call's or an errand's
    question text not null,
    stamp    text not null, -- the specs' generations: an edit earns new tries
    problem  text not null,
    primary key (call_id, question)
);

-- What a lab's search of the literature found for a call, so that it is paid for once.
create table literature (
    call_id bigint not null references calls,
    lab     text not null,
    hits    jsonb not null,
    primary key (call_id, lab)
);

-- Each call's last rescoring. The judges' own answers are in `reviews`.
create table rescorings (
    call_id bigint primary key references calls,
    outcome jsonb not null -- protocol.rescoring.Rescoring
);
