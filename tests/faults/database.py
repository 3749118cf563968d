"""The cluster's PostgreSQL, as its superuser."""

import json
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from grantry.store.schema import CLERK_ROLE, GATEWAY_ROLE, PROXY_ROLE
from hack.cluster.kubectl import ENVIRONMENT, KUBECTL
from hack.loopback.postgres import OWNER
from hack.shell import environment
from tests.faults.evidence import SOLO, Account, Books, Charge
from tests.support.cluster import SYSTEM_NAMESPACE

_POD = "grantry-postgresql-0"
_PSQL = ["psql", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1"]
_ROLES = (OWNER, GATEWAY_ROLE, PROXY_ROLE, CLERK_ROLE)
_BOOKS = Path(__file__).with_name("books.sql").read_text()
# A database is put aside and not dropped, so that it can be put back wherever a run is interrupted.
_ASIDE = "grantry_aside"


class Database:
    def __init__(self, cluster):
        self._system = cluster.system

    def _administer(self, script):
        return self._system.exec(_POD, *_PSQL, "postgres", stdin=script).strip()

    def books(self, namespace):
        """Waits for a server that is restarting."""

        def read():
            at, variables = time.time(), [f"--set=namespace={namespace}", f"--set=solo={SOLO}"]
            done = self._system.attempt("exec", "-i", _POD, "--", *_PSQL, *variables, "grantry", stdin=_BOOKS)
            return not done.returncode and done.stdout and (at, json.loads(done.stdout))

        at, found = self._system.eventually(read, "PostgreSQL")
        return Books(
            at=at,
            accounts=[Account(*row) for row in found["accounts"]],
            charges={Charge(*row) for row in found["charges"]},
            commands=Counter(map(tuple, found["commands"])),
            refusals=sum((Counter({run: count}) for run, count in found["refusals"]), Counter()),
            concluded=set(found["concluded"]),
        )

    @contextmanager
    def session(self):
        """Yields a function that runs statements in it, and says whether they ended well within 15 s."""
        command = [KUBECTL, "exec", "-i", f"--namespace={SYSTEM_NAMESPACE}", _POD, "--", *_PSQL, "grantry"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, **pipes, bufsize=0, env=environment(ENVIRONMENT)) as psql:

            def execute(statements):
                psql.stdin.write(f"set statement_timeout = '15s'; {statements};\n\\echo done\n".encode())
                return psql.stdout.readline() == b"done\n"

            yield execute

    def dump(self, name):
        self._system.exec(_POD, "pg_dump", "--format=custom", f"--file=/tmp/{name}.dump", "grantry")

    def _limit_connections(self, most):
        self._administer("".join(f"alter role {role} connection limit {most};" for role in _ROLES))

    def shut_out_servers(self):
        self._limit_connections(0)
        self._administer(
            "select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = 'grantry';"
        )

    def let_in_servers(self):
        self._limit_connections(-1)

    def replace_with(self, name):
        """Once the servers are shut out."""
        self._administer(f"alter database grantry rename to {_ASIDE};")
        restore = ["pg_restore", "--create", "--exit-on-error", "--dbname=postgres", f"/tmp/{name}.dump"]
        self._system.exec(_POD, *restore)

    @property
    def is_replaced(self):
        return bool(self._administer(f"select 1 from pg_database where datname = '{_ASIDE}';"))

    def keep_replacement(self):
        self._administer(f"drop database {_ASIDE} with (force);")

    def put_back(self):
        self._administer(
            f"drop database if exists grantry with (force); alter database {_ASIDE} rename to grantry;"
        )
        self.let_in_servers()
