-- The gateway's holds, turns and transcripts. Its role moves money only through `trade`.

-- A replica that stops reporting is taken for dead, and its holds are charged in full.
create table replicas (
    id      bigint primary key,
    seen_at timestamptz not null default now()
);

-- Whether what a replica began at `since` will never be ended by it. Replicas could not report
-- while the server was down, so its start counts as a report.
create function abandoned(replica bigint, since timestamptz) returns boolean language sql stable
return greatest(since, (select seen_at from replicas where id = replica), pg_postmaster_start_time())
       < now() - interval '20 seconds';

-- For each purse, these add up to `held`.
create table holds (
    id       text collate "C" primary key,
    replica  bigint not null,
    purse_id bigint not null,
    amount   bigint not null check (amount >= 0),
    taken_at timestamptz not null default now()
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = off);

-- Purses that could not pay for a request, and the limit that they had then.
create table exhaustions (
    purse_id     bigint primary key,
    credit_limit bigint not null
);

-- Requests to models that have a maxConcurrent: those under way (`granted`) and those that wait.
create table turns (
    replica  bigint not null,
    model    text not null,
    number   bigint not null,
    purse_id bigint not null,
    asked_at timestamptz not null default now(),
    granted  boolean not null default false,
    primary key (model, replica, number)
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = off);

create table last_turns (
    model    text not null,
    purse_id bigint not null,
    at       timestamptz not null,
    primary key (model, purse_id)
);

create type turn as (number bigint, purse_id bigint, granted boolean);

-- Makes a replica's rows match `stated`, then gives each free place to the purse with the fewest
-- requests under way and, among equals, to the one that was served longest ago.
create function share_turns(holder bigint, wanted text, places integer, stated turn[]) returns bigint[]
language plpgsql as $$
begin
    perform pg_advisory_xact_lock(hashtext('grantry turns'), hashtext(wanted));
    delete from turns where model = wanted and case
        when replica = holder then number not in (select number from unnest(stated))
        else abandoned(replica, asked_at) end;
    insert into turns (replica, model, number, purse_id, granted)
    select holder, wanted, number, purse_id, granted from unnest(stated) on conflict do nothing;
    with queue as (
        select *, row_number() over (partition by purse_id order by granted desc, asked_at, number) as place
        from turns where model = wanted
    ), chosen as (
        select q.replica, q.number from queue q left join last_turns l using (model, purse_id)
        where not q.granted order by q.place, l.at nulls first, q.asked_at
        limit greatest(0, places - (select count(*) from turns where model = wanted and granted))
    ), served as (
        update turns t set granted = true from chosen c
        where (t.model, t.replica, t.number) = (wanted, c.replica, c.number) returning t.purse_id
    )
    insert into last_turns select wanted, purse_id, clock_timestamp() from served group by purse_id
    on conflict (model, purse_id) do update set at = excluded.at;
    return array(select number from turns where model = wanted and replica = holder and granted);
end $$;

-- Requests as chains of JSON values. A link's hash covers all before it, so a repeated prefix is stored once.
create table transcript_links (
    purse_id bigint not null,
    hash     bytea not null,
    parent   bytea,
    data     bytea not null,
    primary key (purse_id, hash)
);

create table transcripts (
    purse_id     bigint not null,
    hold         text collate "C" not null,
    at           timestamptz not null,
    api          text not null,
    options      bytea not null, -- the last link of the request's other fields
    conversation bytea,          -- the last link of its messages
    answer       bytea not null, -- JSON
    complete     boolean not null,
    primary key (purse_id, at, hold)
);

-- Asks for `most`. When nothing else is held and the purse has less, takes all of it if that reaches `least`.
create type hold_request as (id text, purse_id bigint, digest bytea, least_amount bigint, most_amount bigint);
-- A null cost is unknown, and the whole hold is charged.
create type settlement as (id text, purse_id bigint, kind text, cost bigint, detail text);
create type hold_answer as (outcome text, amount bigint);

create function settle(done settlement) returns void language plpgsql as $$
declare
    released bigint;
    covered  bigint;
    charge   bigint := 0;
begin
    if done.kind not in ('model', 'search') or done.cost < 0 then
        raise exception 'a settlement is for a model or a search, and costs nothing or more';
    end if;
    delete from holds where id = done.id and purse_id = done.purse_id returning amount into released;
    if found then
        covered := released;
        charge := least(done.cost, released);
        if charge > 0 or done.cost is null or done.detail is not null then
            insert into journal (account_id, kind, amount, key, detail)
            values (done.purse_id, case when done.cost is null then 'estimated' else done.kind end,
                    charge, 'hold ' || done.id, done.detail::jsonb);
        end if;
    else
        -- Settled or expired before: that charge stands, and only usage above it can be news.
        select amount into covered from journal where key = 'hold ' || done.id and account_id = done.purse_id;
        released := 0;
    end if;
    if done.cost > covered then
        insert into journal (account_id, kind, amount, key, detail)
        values (done.purse_id, 'overrun', done.cost - covered, 'overrun ' || done.id, done.detail::jsonb)
        on conflict do nothing;
        if found then
            charge := charge + done.cost - covered;
        end if;
    end if;
    update accounts set held = held - released, spent = spent + charge where id = done.purse_id;
end $$;

create function hold(holder bigint, asked hold_request) returns hold_answer language plpgsql as $$
declare
    purse   record;
    granted bigint;
begin
    select a.state, a.credit_limit, a.credit_limit - a.spent as unspent, a.held into purse
    from tokens t join accounts a on a.id = t.purse_id
    where t.digest = asked.digest and t.purse_id = asked.purse_id and a.kind = 'purse';
    if not found or purse.state = 'Closed' then
        return ('gone'::text, 0::bigint);
    elsif purse.state <> 'Open' then
        return ('suspended'::text, 0::bigint);
    elsif purse.unspent < asked.least_amount then
        insert into exhaustions values (asked.purse_id, purse.credit_limit)
        on conflict (purse_id) do update set credit_limit = excluded.credit_limit;
        return ('exhausted'::text, greatest(purse.unspent, 0));
    elsif purse.held > 0 and purse.unspent - purse.held < asked.most_amount then
        return ('busy'::text, 0::bigint);
    end if;
    granted := least(asked.most_amount, purse.unspent);
    insert into holds (id, replica, purse_id, amount) values (asked.id, holder, asked.purse_id, granted);
    update accounts set held = held + granted where id = asked.purse_id;
    return ('held'::text, granted);
end $$;

-- All that a replica has waiting, in one commit: settlements first, since they make room.
create function trade(
    holder bigint, settlements settlement[], requests hold_request[],
    links transcript_links[], exchanges transcripts[]
) returns hold_answer[] language plpgsql security definer
-- Every query is by key. These tables are often nearly empty, which would otherwise be planned for.
set enable_seqscan = off set plan_cache_mode = force_generic_plan as $$
declare
    done    settlement;
    asked   hold_request;
    answers hold_answer[] := '{}';
begin
    -- A trade whose connection broke may still be running, and must end before the one that undoes it.
    perform pg_advisory_xact_lock(holder);
    perform from accounts
    where id = any (array(select purse_id from unnest(settlements) union all select purse_id from unnest(requests)))
    order by id for no key update;
    foreach done in array settlements loop
        perform settle(done);
    end loop;
    foreach asked in array requests loop
        answers := answers || hold(holder, asked);
    end loop;
    if cardinality(exchanges) > 0 then
        insert into transcript_links select * from unnest(links) on conflict do nothing;
        insert into transcripts select * from unnest(exchanges) on conflict do nothing;
    end if;
    return answers;
end $$;

-- Temporary tables are searched first unless the path names them, and could stand in for ours.
do $$ begin
    execute format('alter function trade set search_path = %I, pg_temp', current_schema());
end $$;

revoke execute on function settle, hold, trade from public;
grant execute on function trade to grantry_gateway;
grant select on tokens to grantry_gateway;
grant select, insert, update, delete on replicas, turns, last_turns to grantry_gateway;
grant select on transcripts, transcript_links to grantry_gateway;
