-- Pushed folders. A namespace can use only those whose bytes it has sent itself.
create table bundles (
    namespace text not null,
    hash      text not null references blobs,
    size      bigint not null,
    primary key (namespace, hash)
);

-- They come compressed, and are read in slices.
alter table blobs alter data set storage external;

grant select, insert on bundles to grantry_clerk;
grant insert on blobs to grantry_clerk;
