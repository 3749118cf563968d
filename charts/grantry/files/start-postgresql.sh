#!/bin/sh
# Starts PostgreSQL with Grantry's database and roles. It may be killed at any line and run again.
set -eu

offline_sql() {
    # A statement that fails is kept out of the log, since it may hold a password.
    postgres --single -D "$1" -c exit_on_error=on -c log_min_error_statement=panic postgres >/dev/null
}

if [ ! -d "$PGDATA" ]; then
    # Built aside and renamed, so that a half-made cluster is never taken for the real one.
    draft="$PGDATA.draft"
    rm -rf "$draft"
    initdb --pgdata="$draft" --username=postgres --encoding=UTF8 --locale=C.UTF-8 \
        --data-checksums --auth-local=trust --auth-host=reject --no-instructions
    echo "host grantry grantry,grantry_gateway,grantry_proxy all scram-sha-256" >>"$draft/pg_hba.conf"
    offline_sql "$draft" <<SQL
create role grantry login
create role grantry_gateway login
create role grantry_proxy login
create database grantry owner grantry
revoke temporary on database grantry from public
SQL
    mv "$draft" "$PGDATA"
    sync "$(dirname "$PGDATA")"
fi

# The kubelet may open a volume's files to its group, which PostgreSQL refuses.
chmod 700 "$PGDATA"

# Set at each start, so that losing the Secret does not lock Grantry out of its data.
offline_sql "$PGDATA" <<SQL
alter role grantry password '$CONTROLLER_PASSWORD'
alter role grantry_gateway password '$GATEWAY_PASSWORD'
alter role grantry_proxy password '$PROXY_PASSWORD'
SQL

exec postgres -c listen_addresses='*' -c unix_socket_directories="$PGHOST" -c max_connections=300
