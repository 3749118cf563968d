-- What runs did: their records, files, searches and refused requests.

-- What each run's agent did: protocol.record.Entry.
create table records (
    run_id      bigint not null references runs,
    number      integer not null check (number >= 1),
    attempt_id  bigint not null references attempts,
    at          timestamptz not null default now(),
    event       jsonb not null,
    digest      bytea not null,  -- tells a repeated append from a different one
    total_bytes bigint not null, -- of the run's events up to and including this one
    -- Whether a tool call went well; null for other entries. Stored, so that a scoreboard reads no outputs.
    succeeded   boolean generated always as (
        case when event ->> 'callId' is not null then coalesce(event ->> 'exitCode' = '0', false) end
    ) stored,
    primary key (run_id, number)
);
alter table records alter run_id set (n_distinct = -0.01); -- as for the journal
create trigger append_only before update or delete or truncate on records
    for each statement execute function refuse_rewriting();

-- Where each file's content first appeared in a namespace. A content has one row, however many runs repeat it.
create table artifacts (
    namespace text not null,
    sha256    bytea not null,
    run_id    bigint not null,
    number    integer not null, -- of the entry that lists it
    path      text not null,
    primary key (sha256, namespace)
);

-- An entry lists the shallowest paths first. The cap keeps a command that makes thousands quick to record.
create function index_artifacts() returns trigger language plpgsql as $$
begin
    insert into artifacts
    select (select namespace from accounts where id = new.run_id), decode(sha256, 'hex'), new.run_id, new.number, path
    from (
        select sha256, left(path, 500) as path
        from jsonb_to_recordset(new.event->'files') file (path text, size bigint, sha256 text)
        where size >= 128 and sha256 ~ '^[0-9a-f]{64}$' limit 1000
    ) listed
    order by sha256 -- or two runs that record the same files together could deadlock
    on conflict do nothing;
    return null;
end $$;

create trigger index_artifacts after insert on records
    for each row when (new.event->'files' <> '[]') execute function index_artifacts();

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

-- What the egress proxy reads: each live sandbox's rules, but not the task's references in the snapshot.
create view sandbox_rules as
select tokens.digest,
       runs.grant_id,
       grants.xmin::text as version, -- changes with the row, so the proxy knows when to read the rules again
       grants.snapshot -> 'network' as city,
       grants.snapshot -> 'task' -> 'network' as task
from tokens
join runs on runs.account_id = tokens.run_id
join grants on grants.account_id = runs.grant_id
where tokens.scope = 'sandbox';

create table refusals (
    run_id   bigint not null references runs on delete cascade,
    reason   text not null check (length(reason) <= 32),
    url      text not null, -- as the run asked for it; empty for all those past the bound
    count    bigint not null default 1,
    first_at timestamptz not null default clock_timestamp(),
    primary key (run_id, reason, url)
);

-- A run adds at most 100 URLs for each reason, so a flood of one kind cannot hide another. All are counted.
create function record_refusal(token bytea, why text, asked text) returns void
language plpgsql security definer as $$
declare
    run bigint := (select run_id from tokens where digest = token and scope = 'sandbox');
begin
    if run is null then
        return;
    end if;
    perform pg_advisory_xact_lock(hashtext('refusals'), hashint8(run));
    asked := left(asked, 500);
    if not exists (select from refusals where run_id = run and reason = why and url = asked)
       and (select count(*) from refusals where run_id = run and reason = why) >= 100 then
        asked := '';
    end if;
    insert into refusals (run_id, reason, url) values (run, why, asked)
    on conflict (run_id, reason, url) do update set count = refusals.count + 1;
end $$;
