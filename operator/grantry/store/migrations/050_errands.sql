-- An errand is model work that a city pays for outside any call: city > errand > purse.
-- It is open only while its questions are being asked, and is reopened for each round of them.
alter table accounts drop constraint accounts_kind_check,
    add check (kind in ('city', 'call', 'grant', 'run', 'errand', 'purse'));

-- `call_id` is the account that paid: a call's or an errand's.
alter table bad_answers drop constraint bad_answers_call_id_fkey, add foreign key (call_id) references accounts;
