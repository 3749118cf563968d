-- What each run's agent did: protocol.record.Entry.
create table records (
    run_id      bigint not null references runs,
    number      integer not null check (number >= 1),
    attempt_id  bigint not null references attempts,
    at          timestamptz not null default now(),
    event       jsonb not null,
    digest      bytea not null,  -- tells a repeated append from a different one
    total_bytes bigint not null, -- of the run's events up to and including this one
    primary key (run_id, number)
);
create trigger append_only before update or delete or truncate on records
    for each statement execute function refuse_rewriting();

grant select, insert (run_id, number, attempt_id, event, digest, total_bytes) on records to grantry_gateway;
grant select on accounts, grants, runs, attempts, blobs to grantry_gateway;
grant update (conclusion) on runs to grantry_gateway;
