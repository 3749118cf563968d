alter table records alter run_id set (n_distinct = -0.01);
alter table journal alter account_id set (n_distinct = -0.01);
