-- What each closed call, direct grant or errand has spent in all, so that a city's balance need not
-- read the purses of its past. Without a row here they are summed.
create table closed_totals (
    account_id bigint primary key,
    spent      bigint not null
);
grant select on closed_totals to grantry_gateway, grantry_clerk;

-- For a reopening, or usage that a provider reports late.
create function forget_closed_total() returns trigger language plpgsql as $$
begin
    delete from closed_totals where account_id = new.path[2];
    return null;
end $$;
create trigger forget_closed_total after update of state, spent, held on accounts
    for each row when (old.state = 'Closed') execute function forget_closed_total();
