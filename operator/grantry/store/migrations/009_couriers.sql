-- The pod, if any, that serves a finished run's workspace: protocol.couriers.Courier.
create table couriers (
    run_id  bigint primary key references runs,
    request text not null,
    sent_at timestamptz not null default now(),
    address text,
    problem text
);
grant select on couriers to grantry_clerk;
