grant select on settling_calls to grantry_gateway, grantry_clerk;
