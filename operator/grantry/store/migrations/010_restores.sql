alter table accounts add forgotten boolean not null default false;
alter table tokens add written_by xid not null default pg_current_xact_id()::xid;

alter table runs add traced boolean not null default false;
create index untraced_runs on runs (account_id) where ending is not null and not traced;
grant update (traced) on runs to grantry_gateway;

create or replace function hold(holder bigint, requests hold_request[]) returns hold_answer[] language plpgsql as $$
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
