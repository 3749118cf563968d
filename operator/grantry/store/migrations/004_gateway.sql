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

-- These work on whole batches: starting a statement costs far more than a row does.
create function settle(done settlement[]) returns void language plpgsql as $$
declare
    within_their_holds bigint;
begin
    with released as (
        delete from holds h using unnest(done) s
        where h.id = s.id and h.purse_id = s.purse_id and s.kind in ('model', 'search') and (s.cost >= 0) is not false
        returning s.*, h.amount, least(s.cost, h.amount) as charge
    ), booked as (
        insert into journal (account_id, kind, amount, key, detail)
        select purse_id, case when cost is null then 'estimated' else kind end, charge, 'hold ' || id, detail::jsonb
        from released where cost is distinct from 0 or detail is not null
    ), moved as (
        update accounts a set held = held - r.amount, spent = spent + r.charge
        from (select purse_id, sum(amount) as amount, sum(charge) as charge from released group by 1) r
        where a.id = r.purse_id
    )
    select count(*) into within_their_holds from released where (cost > amount) is not true;
    if within_their_holds < cardinality(done) then
        -- Also for a hold that expired or was settled before: its charge stands, and only usage above it is news.
        with booked as (
            insert into journal (account_id, kind, amount, key, detail)
            select s.purse_id, 'overrun', s.cost - j.amount, 'overrun ' || s.id, s.detail::jsonb
            from unnest(done) s join journal j on j.key = 'hold ' || s.id and j.account_id = s.purse_id
            where s.cost > j.amount on conflict do nothing returning account_id, amount
        )
        update accounts a set spent = spent + b.amount
        from (select account_id, sum(amount) as amount from booked group by 1) b where a.id = b.account_id;
    end if;
end $$;

create function hold(holder bigint, requests hold_request[]) returns hold_answer[] language plpgsql as $$
declare
    asked    record;
    answer   hold_answer;
    answers  hold_answer[];
    granted  holds[];
    purse    bigint;
    held_now bigint;
begin
    for asked in
        select r.*, a.state, a.credit_limit, a.credit_limit - a.spent as unspent, a.held,
               t.purse_id = r.purse_id and a.kind = 'purse' as valid, t.xmin <> t.written_by as restored
        from unnest(requests) with ordinality r left join accounts a on a.id = r.purse_id
             left join tokens t on t.digest = r.digest
        order by r.purse_id, r.ordinality
    loop
        if asked.purse_id is distinct from purse then
            purse := asked.purse_id;
            held_now := asked.held;
        end if;
        answer := case
            when asked.valid is not true or asked.state = 'Closed' then ('gone', 0)::hold_answer
            when asked.state <> 'Open' or asked.restored then ('suspended', 0)::hold_answer
            when asked.unspent < asked.least_amount then ('exhausted', greatest(asked.unspent, 0))::hold_answer
            when held_now > 0 and asked.unspent - held_now < asked.most_amount then ('busy', 0)::hold_answer
            else ('held', least(asked.most_amount, asked.unspent - held_now))::hold_answer
        end;
        answers[asked.ordinality] := answer;
        if answer.outcome = 'held' then
            held_now := held_now + answer.amount;
            granted := granted || (asked.id, holder, purse, answer.amount, now())::holds;
        elsif answer.outcome = 'exhausted' then
            insert into exhaustions values (purse, asked.credit_limit)
            on conflict (purse_id) do update set credit_limit = excluded.credit_limit;
        end if;
    end loop;
    with taken as (insert into holds select * from unnest(granted) returning purse_id, amount)
    update accounts a set held = held + t.amount
    from (select purse_id, sum(amount) as amount from taken group by 1) t where a.id = t.purse_id;
    return answers;
end $$;

-- All that a replica has waiting, in one commit: settlements first, since they make room.
create function trade(
    holder bigint, settlements settlement[], requests hold_request[],
    links transcript_links[], exchanges transcripts[]
) returns hold_answer[] language plpgsql security definer
-- Every row is found by its key. These tables are often nearly empty, which would otherwise be planned for.
set enable_seqscan = off set enable_hashjoin = off set enable_mergejoin = off set jit = off
set plan_cache_mode = force_generic_plan as $$
begin
    -- A trade whose connection broke may still be running, and must end before the one that undoes it.
    perform pg_advisory_xact_lock(holder);
    perform from accounts
    where id = any (array(select purse_id from unnest(settlements) union all select purse_id from unnest(requests)))
    order by id for no key update;
    if cardinality(settlements) > 0 then
        perform settle(settlements);
    end if;
    if cardinality(exchanges) > 0 then
        insert into transcript_links select * from unnest(links) on conflict do nothing;
        insert into transcripts select * from unnest(exchanges) on conflict do nothing;
    end if;
    return case when cardinality(requests) > 0 then hold(holder, requests) else '{}' end;
end $$;
