-- Where each file's content first appeared in a namespace. A content has one row, however many runs repeat it.
create table artifacts (
    namespace text not null,
    sha256    bytea not null,
    run_id    bigint not null,
    number    integer not null, -- of the entry that lists it
    path      text not null,
    primary key (sha256, namespace)
);

-- An entry lists the shallowest paths first. The cap keeps a command that makes thousands quick to record.
create function index_artifacts() returns trigger language plpgsql as $$
begin
    insert into artifacts
    select (select namespace from accounts where id = new.run_id), decode(sha256, 'hex'), new.run_id, new.number, path
    from (
        select sha256, left(path, 500) as path
        from jsonb_to_recordset(new.event->'files') file (path text, size bigint, sha256 text)
        where size >= 128 and sha256 ~ '^[0-9a-f]{64}$' limit 1000
    ) listed
    order by sha256 -- or two runs that record the same files together could deadlock
    on conflict do nothing;
    return null;
end $$;

create trigger index_artifacts after insert on records
    for each row when (new.event->'files' <> '[]') execute function index_artifacts();

grant select, insert on artifacts to grantry_gateway;
