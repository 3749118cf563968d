"""Runs and requests in which everything that can grow has a given size, from 1 to 1,000."""

import hashlib
import random
from dataclasses import dataclass
from typing import get_args

from grantry.protocol.doors import Scope
from grantry.protocol.json import Json
from grantry.protocol.plans import RunPlan, Snapshot, Stage
from grantry.store import bundles
from grantry.store.database import Pool
from grantry.store.tokens import issue

_CITY = 10**6
_POD = {"cpus": 1, "memory": 1, "seconds": 600, "hourly": 0}
_PLAN = {"seed": 0, "agent": {}, "showHint": False, "workSeconds": 600, "disk": 1} | {
    "model": "default",
    "modelBudget": 0,
    "inspectorModel": "default",
    "inspectorBudget": 0,
    "pods": dict.fromkeys(get_args(Stage), _POD),
}


def text(length: int) -> str:
    """New each time, so that nothing is answered from a cache or stored once."""
    return random.randbytes(length // 2).hex(" ", 4)[:length]


def hashes(count: int) -> list[str]:
    return [hashlib.sha256(b"%d" % number).hexdigest() for number in range(count)]


def conversation(size: int) -> list[Json]:
    return [{"role": role, "content": text(2000)} for _ in range(size) for role in ("user", "assistant")]


def paper(size: int) -> Json:
    return {"title": "Pebbles", "abstract": "They sort.", "outcome": "Positive", "body": text(200 * size)}


def _snapshot(size: int, files: str) -> Snapshot:
    metric = {"name": "accuracy", "path": "accuracy", "baseline": 0.5, "reference": 1}
    task = {
        "description": text(100 * size),
        "grader": {"command": ["grade"]},
        "subtasks": [{"name": "main", "primary": True, "metrics": [metric]}],
    }
    rules = [rule for n in range(size) for rule in (f"example.org/paper/{n}", f"*secret*method*{n}*")]
    return Snapshot.model_validate(
        {"task": task, "starterFiles": files, "graderFiles": files, "proposal": {"title": "t", "method": "m"}}
        | {"network": {"access": "Public", "block": rules}, "environment": {}, "prices": {}}
        | {"gpuTypes": {}, "defaultGpuType": ""}
    )


@dataclass(frozen=True)
class Run:
    id: int
    name: str
    size: int
    purse_id: int
    attempt_id: int
    tokens: dict[Scope, str]


async def fund(pool: Pool, name: str, size: int, resumes: Run | None = None) -> Run:
    snapshot = _snapshot(size, await bundles.save_blob(pool, random.randbytes(32_000 * size)))
    plan = RunPlan.model_validate(_PLAN | {"resumeFrom": resumes and resumes.id})
    account = """insert into accounts (parent_id, path, namespace, kind, name, credit_limit)
                 values ($1, array[$2::bigint], 'bench', $3, $4, 1e15) returning id"""
    run = await pool.fetchval(account, None, _CITY, "run", name)
    purse = await pool.fetchval(account, run, _CITY, "purse", "model")
    attempt = await pool.fetchval(
        """with funded as (insert into grants (account_id, namespace, published, snapshot)
                           values ($1, $2, true, $3)),
                opened as (insert into runs (account_id, grant_id, plan) values ($1, $1, $4)),
                called as (insert into calls (account_id, uid, seed) values ($1, '', '')),
                won as (insert into proposals (call_id, grant_id, name, lab, investigator, answer, published)
                        values ($1, $1, '', 'lab', '', '{}', true))
           insert into attempts (job, run_id, stage, number, seconds, gpus)
           values ($2, $1, 'agent', 1, 600, 0) returning id""",
        *(run, name, snapshot.to_json(), plan.to_json()),
    )
    tokens = {scope: await issue(pool, scope, purse, "default", run, attempt) for scope in get_args(Scope)}
    return Run(run, name, size, purse, attempt, tokens)


async def give_a_past(pool: Pool, run: Run) -> None:
    """For each unit of its size, 10 entries in its record and 20 model calls; and a published paper."""
    command = {"type": "command", "tool": "shell", "command": "make", "output": text(1000)}
    await pool.execute(
        """insert into records (run_id, number, attempt_id, event, digest, total_bytes)
           select $1, n, $2, $3, '', 1000 * n from generate_series(1, $4) n""",
        *(run.id, run.attempt_id, command, 10 * run.size),
    )
    await pool.execute(
        """with calls as (select n, sha256(int4send(n)) as hash from generate_series(1, $2) n),
                linked as (insert into transcript_links
                           select $1, hash, lag(hash) over (order by n), $3 from calls)
           insert into transcripts (purse_id, hold, at, api, options, conversation, answer, complete)
           select $1, n, to_timestamp(n), 'chat', '', hash, $3, true from calls""",
        *(run.purse_id, 20 * run.size, b'{"role": "user", "content": "%b"}' % text(500).encode()),
    )
    await pool.execute(
        """with kept as (insert into kept_files (run_id, inventory, archive) values ($1, '{}', $5))
           insert into papers (run_id, city_id, namespace, name, benchmark, cleared, has_paper, published_at,
                               listing, article)
           values ($1, $2, 'bench', $3, false, true, true, now(), $4::jsonb - 'body', $4)""",
        *(run.id, _CITY, run.name, paper(run.size), random.randbytes(8000 * run.size)),
    )
