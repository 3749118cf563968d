"""Gives a city a long past: one call is really held, and its objects and rows are copied many times."""

import orjson

from grantry.api.call import Call
from grantry.api.grant import Grant
from grantry.api.lab import Lab
from grantry.api.proposal import Proposal
from grantry.api.run import ResearchRun
from grantry.kube.wire import Kind, kind_of
from hack.bench import meters
from hack.bench.cluster import (
    api,
    await_all,
    create,
    erase,
    for_each,
    found_city,
    in_phase,
    lab,
    resource,
    sql,
)
from hack.cluster.kubectl import Object, kubectl

FIRST = "past-0000"
LABS = 3
KINDS = [kind_of(kind) for kind in (Call, Proposal, Grant, ResearchRun)]

# Each table's columns that hold an account's id. The first says whose a row is.
_TABLES = {
    "accounts": ("id", "parent_id"),
    "journal": ("account_id",),
    "closed_totals": ("account_id",),
    "calls": ("account_id",),
    "proposals": ("call_id", "grant_id"),
    "reviews": ("call_id",),
    "grants": ("account_id",),
    "runs": ("account_id", "grant_id"),
    "attempts": ("run_id",),
    "records": ("run_id",),
    "papers": ("run_id", "call_id"),
    "paper_words": ("run_id",),
    "record_entries": ("call_id",),
}
_SHIFTED = "case when {0} >= first then {0} + shift else {0} end"
_ALSO = {
    "accounts": [f"'path', array(select {_SHIFTED.format('step')} from unnest(path) step)"],
    "journal": ["'key', t.key || '/' || nth"],
}


def _copying(table: str, columns: str) -> str:
    ids = _TABLES[table]
    changes = [f"'{each}', {_SHIFTED.format(f't.{each}')}" for each in ids] + _ALSO.get(table, [])
    return f"""
        insert into {table} ({columns}) select {columns} from (
            select copy.* from copies, {table} t, jsonb_populate_record(null::{table},
                replace(to_jsonb(t)::text, '{FIRST}', 'past-' || to_char(nth, 'FM0000'))::jsonb
                || jsonb_build_object({", ".join(changes)})) copy
            where t.{ids[0]} in (select id from originals)) copied;"""


def _write(method: str, path: str, body: Object) -> str:
    """Gives the new resourceVersion. It asks only for metadata, which spares the API server some work."""
    accept = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
    answer = api().open(
        method, path, orjson.dumps(body), {"Accept": accept, "Content-Type": "application/json"}
    )
    return str(orjson.loads(b"".join(answer))["metadata"]["resourceVersion"])


class History:
    def __init__(self, namespace: str) -> None:
        self._namespace, self._calls = namespace, 1
        self._originals = [(kind, found) for kind in KINDS for found in self._list(kind)]

    def _list(self, kind: Kind) -> list[Object]:
        found: list[Object] = api().request("GET", kind.path(self._namespace))["items"]
        return found

    @property
    def objects(self) -> int:
        return self._calls * len(self._originals)

    def first(self, kind: Kind) -> str:
        return str(next(found["metadata"]["name"] for each, found in self._originals if each == kind))

    def _copy_rows(self, numbers: range) -> None:
        listed = sql(
            """select table_name, string_agg(quote_ident(column_name), ',') from information_schema.columns
               where table_schema = current_schema() and is_generated = 'NEVER'
                     and identity_generation is distinct from 'ALWAYS' group by table_name"""
        )
        columns = dict(line.split("|") for line in listed.splitlines())
        sql(
            f"""begin;
                set local session_replication_role = replica; -- the triggers' rows are copied too
                create temp table originals as select a.id from accounts a join accounts call
                    on under(a.path, call.path)
                    where (call.namespace, call.kind, call.name) = ('{self._namespace}', 'call', '{FIRST}');
                create temp table copies as
                    select nth, first, start - first + (nth - {numbers.start}) * span as shift, span
                    from generate_series({numbers.start}, {numbers.stop - 1}) nth,
                         nextval('accounts_id_seq') start,
                         (select min(id) as first, max(id) - min(id) + 1 as span from originals) ids;
                select setval('accounts_id_seq', max(first + shift + span)) from copies;
                {"".join(_copying(table, columns[table]) for table in _TABLES)}
                commit;
                vacuum analyze; -- as autovacuum would have, long ago"""
        )

    def _copy_object(self, job: tuple[int, Kind, Object]) -> None:
        number, kind, original = job
        copy = orjson.loads(orjson.dumps(original).replace(FIRST.encode(), b"past-%04d" % number))
        copy["metadata"] = {key: copy["metadata"].get(key) for key in ("name", "labels", "finalizers")}
        status = copy.pop("status")
        copy["metadata"]["resourceVersion"] = _write("POST", kind.path(self._namespace), copy)
        path = kind.path(self._namespace, copy["metadata"]["name"])
        _write("PUT", f"{path}/status", copy | {"status": status})

    def grow(self, times: int) -> None:
        numbers = range(self._calls, self._calls * times)
        with meters.controller_stopped():
            self._copy_rows(numbers)
            for_each(self._copy_object, ((number, *each) for number in numbers for each in self._originals))
        self._calls = numbers.stop
        meters.comes_to_rest(meters.controller())

    def erase_copies(self) -> None:
        with meters.controller_stopped():
            for kind in KINDS:
                copies = (each for each in self._list(kind) if FIRST not in each["metadata"]["name"])
                erase(self._namespace, kind, copies)


def one_call(namespace: str) -> History:
    found_city(namespace)
    create(namespace, *map(lab, range(LABS)))
    await_all(kind_of(Lab), namespace, LABS, in_phase("Active"))
    create(namespace, resource("Call", FIRST, {"city": "bench", "brief": "Train faster.", "budget": 100}))
    await_all(kind_of(Call), namespace, 1, in_phase("Completed"))
    meters.comes_to_rest(meters.controller())
    kubectl("wait", "-n", namespace, "city/bench", "--for=jsonpath={.status.memory.reason}=UpToDate")
    return History(namespace)
