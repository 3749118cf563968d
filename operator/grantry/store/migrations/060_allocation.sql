alter table calls
    add application_cost double precision, -- none where there is no review
    add handicaps    jsonb not null default '[]', -- [lab, investigator, points], fixed as the call opens
    add plan         jsonb not null default '[]', -- a planner's rounds, each with those it gave work to
    add rules        jsonb, -- set by the award: society.decisions.Rules
    add announcement jsonb; -- likewise: what its judges were told of the call

alter table proposals add role text; -- its author's, at the award

-- The last that each call had. The judges' own answers are in `reviews`.
create table rescorings (
    call_id bigint primary key references calls,
    outcome jsonb not null -- protocol.rescoring.Rescoring
);

create table paper_reviews (
    run_id    bigint primary key references papers,
    reviewer  text not null, -- the model that the call asked for, or empty
    score     double precision not null check (score between 0 and 100),
    rationale text not null
);
create index papers_by_call on papers (call_id);

grant select on rescorings, paper_reviews to grantry_clerk;
