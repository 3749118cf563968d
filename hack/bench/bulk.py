"""A city with much of everything that a verb reads, written straight into PostgreSQL and the API server.

The city `bench` has a call, `wide`, with proposals `p-RANK`. The first tenth have grants, whose runs `r-N`
each left a paper. The run `r-0` has the record, the transcript, the charges and the kept files. A second
call, `held`, waits for the mayor's reviews.
"""

import random
from dataclasses import astuple, dataclass
from itertools import count
from pathlib import Path

from grantry.api.city import CityModels
from grantry.api.grant import RunTemplate
from grantry.api.network import CityNetwork
from grantry.api.settings import Settings
from grantry.api.task import TaskSpec
from grantry.api.work import Agent, Environment
from grantry.cli.verbs.task.archives import list_files, pack
from grantry.cli.verbs.task.folders import write_manifest
from grantry.money.prices import plan_run
from grantry.protocol.json import Json
from grantry.protocol.plans import Snapshot
from grantry.protocol.record import Command, ToolCall, Turn
from grantry.store.database import Pool
from hack.bench.library import WORDS
from hack.loopback.api_server import ApiServer

_ids = count(1)
_random = random.Random(0)
_JUDGES = [{"name": name, "question": "How good is it?"} for name in ("method", "value", "boldness")]
_METRIC = {"name": "accuracy", "path": "accuracy", "baseline": 0.625, "reference": 0.875}
_TASK = {
    "description": "Train faster.",
    "hint": "Widen the network only once the narrow one has stopped learning.",
    "grader": {"command": ["true"]},
    "subtasks": [{"name": "main", "primary": True, "metrics": [_METRIC]}],
    "network": {"block": ["example.org/paper", "*widen*the*network*"]},
}


@dataclass(frozen=True)
class Sizes:
    entries: int = 50_000
    model_calls: int = 5000
    proposals: int = 3000
    papers: int = 5000
    charges: int = 100_000
    nodes: int = 5000
    files: int = 2000
    investigators: int = 5000
    reviews: int = 1000
    words: int = 40_000

    def tenth(self) -> "Sizes":
        return Sizes(*(each // 10 for each in astuple(self)))


def _prose(words: int) -> str:
    return " ".join(_random.choices(WORDS, k=words))


def write_task(folder: Path, files: int) -> None:
    """With starter files of 5 kB."""
    for number in range(files):
        file = folder / "starter" / str(number // 100) / f"{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"{_prose(7)} = 0.{line}\n" for line in range(64)))
    write_manifest(folder, "", _TASK)
    (folder / "starter/grading").mkdir()
    for name in ("task_description.md", "grading/grade.sh"):  # which make `starter` a ResearchGym task
        (folder / "starter" / name).write_text("true\n")


def write_paper(file: Path, words: int) -> None:
    file.write_text(_prose(words))


def _node(number: int) -> Json:
    """A kubelet lists up to 50 images, which are most of a Node."""
    images = [
        {"names": [f"example.org/image-{each}@sha256:{each:064}"], "sizeBytes": 1} for each in range(50)
    ]
    status = {"allocatable": {"cpu": "64", "memory": "512Gi", "nvidia.com/gpu": "8"}, "images": images}
    ready = {"conditions": [{"type": "Ready", "status": "True"}]}
    return {"metadata": {"name": f"node-{number}"}, "spec": {}, "status": status | ready}


class Bulk:
    def __init__(self, pool: Pool, api: ApiServer, namespace: str, sizes: Sizes) -> None:
        self._pool, self._api, self._namespace, self._sizes = pool, api, namespace, sizes
        self._rows: dict[str, list[Json]] = {"accounts": []}  # tables fill in the order of their first rows
        self._paths: dict[int | None, list[int]] = {None: []}
        self._city = self._account(None, "city", "bench")
        self._call = self._account(self._city, "call", "wide")

    def _row(self, table: str, **columns: object) -> None:
        self._rows.setdefault(table, []).append(columns)

    def _account(self, parent: int | None, kind: str, name: str) -> int:
        made = next(_ids)
        path = self._paths[made] = [*self._paths[parent], made]
        naming = {"namespace": self._namespace, "kind": kind, "name": name}
        self._row("accounts", id=made, parent_id=parent, path=path, credit_limit=0, **naming)
        self._row("journal", account_id=made, kind="limit", amount=0)
        return made

    def _object(self, plural: str, name: str, spec: Json, **status: object) -> None:
        metadata = {"name": name, "labels": {"grantry.dev/call": spec.get("call", "wide")}}
        body = {"metadata": metadata, "spec": spec, "status": {"observedGeneration": 0, **status}}
        self._api.put(plural, body, self._namespace)

    def _proposal(self, number: int, grant: int | None) -> None:
        name, score, phase = f"p-{number + 1}", 100 / (1 + number / 1000), "Funded" if grant else "Rejected"
        author = {"lab": "lab", "investigator": f"i-{number}"}
        answer = {"decision": "Propose", "title": _prose(8), "method": _prose(150), "limits": {}}
        reviews = [{"judge": each["name"], "score": score, "rationale": _prose(40)} for each in _JUDGES]
        outcome = {"phase": phase, "cost": 1, "reviews": reviews, "score": score, "rank": number + 1}
        self._object("proposals", name, {"call": "wide", **author, **answer}, **outcome)
        decided = {
            "decision": outcome | {"reason": phase, "message": ""},
            "grant_id": grant,
            "published": True,
        }
        self._row("proposals", call_id=self._call, name=name, answer=answer, **author, **decided)

    def _paper(self, number: int, run: int) -> None:
        author, listing = {"lab": "lab", "investigator": "i-0"}, {"title": _prose(8), "abstract": _prose(120)}
        filed = {"city_id": self._city, "namespace": self._namespace, "name": f"r-{number}", **author}
        filed |= {"call_id": self._call, "benchmark": False, "cleared": True, "has_paper": True}
        article = {"body": "", "evidence": []}
        self._row("papers", run_id=run, listing=listing | {"outcome": "Positive"}, article=article, **filed)
        self._row("talks", paper=run, city_id=self._city, conference_id=self._city)
        self._row("record_entries", city_id=self._city, kind="Result", paper=run, **author)

    def _award(self) -> tuple[int, int]:
        """Returns the accounts of the first run and of its model purse."""
        settings = Settings()
        snapshot = Snapshot(
            task=TaskSpec.model_validate(_TASK),
            environment=Environment(),
            network=CityNetwork(),
            **settings.model_dump(include={"prices", "gpu_types", "default_gpu_type"}),
        )
        plan = plan_run(RunTemplate(agent=Agent(type="Codex")), snapshot, CityModels(), settings).to_json()
        rules = {"form": "Society", "budget": 1, "seed": "", "review": {"judges": _JUDGES}}
        awarded = {"uid": "", "seed": "", "awarded_at": "now", "announcement": {"brief": "Train faster."}}
        self._row("calls", account_id=self._call, rules=rules, **awarded)
        self._row("conferences", id=self._city, city_id=self._city, number=1, requested=True)
        grants = [self._account(self._call, "grant", f"g-{n}") for n in range(self._sizes.proposals // 10)]
        for number, grant in enumerate(grants):
            self._row(
                "grants", account_id=grant, namespace=grant, published=True, snapshot=snapshot.to_json()
            )
            self._object(
                "grants", f"g-{number}", {"city": "bench", "task": "t", "budget": 1}, phase="Settled"
            )
        for number in range(self._sizes.proposals):
            self._proposal(number, grants[number] if number < len(grants) else None)
        metrics = [{"subtask": "main", "name": "accuracy", "value": 0.75}]
        result = {"normalized": 0.5, "completion": 1, "improved": True, "metrics": metrics}
        runs = []
        for number in range(self._sizes.papers):
            payer = number % len(grants)
            runs.append(run := self._account(grants[payer], "run", f"r-{number}"))
            self._row("runs", account_id=run, grant_id=grants[payer], plan=plan)
            passed = {"phase": "Completed", "verdict": "PASS", "cleared": True, "result": result}
            self._object("researchruns", f"r-{number}", {"grant": f"g-{payer}"}, **passed)
            self._paper(number, run)
        return runs[0], self._account(runs[0], "purse", "model")

    def _rescoring(self) -> Json:
        place = {"score": 50, "rank": 1, "outcome": "Funded"}
        compared = {"title": _prose(8), "awarded": place, "rescored": place, "scores": {}}
        proposals = [compared | {"proposal": f"p-{each}"} for each in range(self._sizes.proposals)]
        return {"asked": {"judges": _JUDGES}, "awardingPanel": [], "newPanel": [], "proposals": proposals}

    async def _work(self, run: int, purse: int, starter: Path) -> None:
        execute, sizes = self._pool.execute, self._sizes
        turn = Turn(text=_prose(30), calls=[ToolCall(id="c", name="shell", arguments='{"script": "make"}')])
        output = "\n".join(_prose(4) for _ in range(25))
        command = Command(tool="shell", call_id="c", command="make", output=output, exit_code=0)
        await execute(
            """with attempt as (
                   insert into attempts (run_id, stage, number, job, seconds, gpus, started_at)
                   values ($1, 'agent', 0, 'job', 1, 0, now()) returning id)
               insert into records (run_id, number, attempt_id, event, digest, total_bytes)
               select $1, n, id, $2::jsonb -> n % 2, '', n * 700 from attempt, generate_series(1, $3) n""",
            *(run, [command.to_json(), turn.to_json()], sizes.entries),
        )
        await execute(
            """with links as (
                   insert into transcript_links
                   select $1, int4send(n), int4send(n - 1), $2::jsonb::text::bytea
                   from generate_series(1, $4) n)
               insert into transcripts
               select $1, n, now() + n * interval '1s', 'chat', '', int4send(n), $3::jsonb::text::bytea, true
               from generate_series(1, $4) n""",
            *(purse, {"role": "user", "content": _prose(400)}),
            *({"choices": [{"message": {"content": _prose(30)}}]}, sizes.model_calls),
        )
        await execute(
            """with paid as (
                   update accounts set credit_limit = $2::int, spent = $2::int * (id = $1)::int
                   where id = any($3) returning id)
               insert into journal (account_id, kind, amount, detail)
               select id, 'limit', $2::int, null from paid
               union all select $1, 'model', 1, $4::jsonb from generate_series(1, $2::int)""",
            *(purse, sizes.charges, self._paths[purse], {"model": "m", "input": 900, "output": 100}),
        )
        archive = pack(list_files(starter, []))
        await execute("insert into kept_files values ($1, '{}', $2)", run, archive)

    async def fill(self, task: Path) -> None:
        """The task's starter files are also what the run kept."""
        run, purse = self._award()
        self._row("rescorings", call_id=self._call, outcome=self._rescoring())
        for table, rows in self._rows.items():
            columns = ", ".join(rows[0])
            await self._pool.execute(
                f"""insert into {table} ({columns}) overriding system value
                    select {columns} from jsonb_populate_recordset(null::{table}, $1)""",
                rows,
                timeout=600,
            )
        await self._work(run, purse, task / "starter")
        await self._pool.execute("analyze", timeout=600)
        lab = {"city": "bench", "mandate": "Speed.", "investigators": [{"name": "i-0", "role": "Skeptic"}]}
        self._object("labs", "lab", lab)
        self._object("cities", "bench", {"pool": 1})
        call = {"city": "bench", "brief": "Train faster.", "budget": 1}
        self._object("calls", "wide", call, phase="Awarded", awardedAt="2026-01-01T00:00:00Z")
        reviews = [
            {"proposal": f"q-{number}", "score": 50, "comment": _prose(40)}
            for number in range(self._sizes.reviews)
        ]
        self._object("calls", "held", call | {"holdAward": True, "mayorReviews": reviews}, phase="Reviewing")
        answer = {
            "lab": "lab",
            "investigator": "i-0",
            "title": _prose(8),
            "method": _prose(150),
            "limits": {},
        }
        self._object("proposals", "q-0", {"call": "held", **answer}, phase="Scored")
        for number in range(self._sizes.nodes):
            self._api.put("nodes", _node(number))
