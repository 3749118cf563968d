#!/bin/sh
# Starts PostgreSQL with Grantry's database and roles. It may be killed at any line and run again.
set -eu

if [ ! -d "$PGDATA" ]; then
    # Built aside and renamed, so that a half-made cluster is never taken for the real one.
    draft="$PGDATA.draft"
    rm -rf "$draft"
    initdb --pgdata="$draft" --username=postgres --encoding=UTF8 --locale=C.UTF-8 \
        --data-checksums --auth-local=trust --auth-host=reject --no-instructions
    echo "create database grantry" | postgres --single -D "$draft" -c exit_on_error=on postgres >/dev/null
    mv "$draft" "$PGDATA"
    sync "$(dirname "$PGDATA")"
fi

# The kubelet may open a volume's files to its group, which PostgreSQL refuses.
chmod 700 "$PGDATA"

role() {
    echo "do 'begin if to_regrole(''$1'') is null then create role $1 login; end if; end'"
    echo "alter role $1 password '$2'"
}

# At each start, so that an upgrade can add a role, and losing the Secret does not lock Grantry out.
# A statement that fails is kept out of the log, since it may hold a password.
postgres --single -c exit_on_error=on -c log_min_error_statement=panic postgres >/dev/null <<SQL
$(role grantry "$CONTROLLER_PASSWORD")
$(role grantry_gateway "$GATEWAY_PASSWORD")
$(role grantry_proxy "$PROXY_PASSWORD")
$(role grantry_clerk "$CLERK_PASSWORD")
alter database grantry owner to grantry
revoke temporary on database grantry from public
SQL

cat >"$PGDATA/pg_hba.conf" <<RULES
local all all trust
host grantry grantry,grantry_gateway,grantry_proxy,grantry_clerk all scram-sha-256
RULES

exec postgres -c listen_addresses='*' -c unix_socket_directories="$PGHOST" -c max_connections=300
