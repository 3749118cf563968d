-- What the egress proxy reads and writes. Its role has no right on any table.

-- The rules of each live sandbox, without the rest of the snapshot, which holds the task's references.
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
language plpgsql security definer set search_path = public, pg_temp as $$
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

revoke execute on function record_refusal from public;
grant execute on function record_refusal to grantry_proxy;
grant select on sandbox_rules to grantry_proxy;
grant select on refusals to grantry_gateway;
