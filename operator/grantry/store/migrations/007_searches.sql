-- What each run searched for, and what it was shown.
create table searches (
    id     bigint generated always as identity primary key,
    run_id bigint not null references runs,
    at     timestamptz not null default now(),
    kind   text not null,
    query  text not null,
    shown  jsonb -- the results' URLs; null if the search failed
);
create index searches_by_run on searches (run_id);

grant select, insert (run_id, kind, query), update (shown) on searches to grantry_gateway;
