-- One statement, so that all of it is from one moment.
with own as (select * from accounts where namespace = :'namespace'),
purses as (
    select p.id, case when p.name = 'model' and starts_with(run.name, :'solo') then run.name else '' end as payer
    from own p join own run on run.id = p.parent_id
),
transcribed as (select 'hold ' || hold as key from transcripts join own on own.id = purse_id)
select json_build_object(
    'accounts', array(
        select json_build_array(id, parent_id, kind, name, state, credit_limit, spent, held) from own
    ),
    'charges', array(
        select json_build_array(
            key, account_id, kind, amount, payer, detail -> 'job', detail -> 'seconds',
            kind <> 'model' or key in (select key from transcribed), extract(epoch from at)
        )
        from journal join purses on purses.id = account_id where kind <> 'limit'
        union all
        select json_build_array('hold ' || holds.id, purse_id, 'held', amount, payer)
        from holds join purses on purses.id = purse_id
    ),
    'commands', array(
        select json_build_array(job, left(event ->> 'command', 200))
        from records join own on own.id = run_id join attempts on attempts.id = attempt_id
        where event ? 'command'
    ),
    'refusals', array(select json_build_array(name, count) from refusals join own on own.id = run_id),
    'concluded', array(select name from runs join own on own.id = account_id where conclusion is not null)
);
