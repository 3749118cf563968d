-- The report names each charge's lab and purpose as the metrics do.
grant select on spending to grantry_clerk;
