-- The journal is read in pages: a city's accounts in order, and each account's entries in order.
drop index journal_by_account;
create index journal_by_account on journal (account_id, id);
create index accounts_by_city on accounts ((path[1]), id);
