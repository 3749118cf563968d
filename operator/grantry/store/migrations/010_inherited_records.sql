-- A run that resumes from another begins with a copy of its record, times included.
grant insert (at) on records to grantry_gateway;
