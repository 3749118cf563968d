-- Running totals of the journal, so that a scrape reads only its newest entries.

create view spending as
select j.id,
       purse.path[1] as city_id,
       coalesce((select lab from proposals where grant_id = payer.parent_id), '') as lab,
       case payer.kind
           when 'run' then case purse.name when 'model' then 'research' else purse.name end
           when 'call' then 'deliberation'
           when 'city' then 'adjustments'
           else 'errands'
       end as purpose,
       coalesce(j.detail ->> 'model', '') as model,
       j.amount,
       -- An overrun repeats the usage of the entry that it adds to.
       case when j.kind = 'model' then j.detail end as usage,
       case when j.kind = 'compute' then (j.detail -> 'seconds')::bigint * (
           select gpus from attempts where run_id = payer.id and job = j.detail ->> 'job'
       ) end as gpu_seconds
from journal j
join accounts purse on purse.id = j.account_id
join accounts payer on payer.id = purse.parent_id
where j.kind <> 'limit';

create table tallies (
    city_id     bigint not null,
    lab         text not null,
    purpose     text not null,
    model       text not null,
    amount      bigint not null,
    input       bigint not null,
    cached      bigint not null,
    output      bigint not null,
    gpu_seconds bigint not null,
    primary key (city_id, lab, purpose, model)
);

-- One row. The tallies hold the entries up to `tallied`. `seen` was the last entry when the row was written.
create table tally_mark (tallied bigint not null, seen bigint not null);
insert into tally_mark values (0, 0);
