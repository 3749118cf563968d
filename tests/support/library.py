"""Fills a city's library by the controller's own steps, with no cluster."""

from dataclasses import dataclass, field
from itertools import count

from grantry.api.proposal import Answer
from grantry.api.run import MetricResult, Result
from grantry.lifecycle.runs import Finish
from grantry.protocol.outcomes import Conclusion, Paper
from grantry.society.awards import Applicant
from grantry.society.decisions import Submission
from grantry.store import calls, grants, ledger, library, publishing, records, runs
from tests.support import launches

NORMALIZED = 0.424242
_numbers = count()


@dataclass
class Town:
    pool: object
    id: int
    at_once: bool = True  # whether it publishes without conferences
    runs: dict = field(default_factory=dict)

    @classmethod
    async def found(cls, pool, name="atlantis", namespace="team-a", **settings):
        async with pool.acquire() as db:
            return cls(pool, await ledger.insert(db, None, namespace, "city", name, 10**15), **settings)

    def lab(self, name):
        return library.Viewer(self.id, name)

    @property
    def mayor(self):
        return library.Viewer(self.id, mayor=True)

    async def call(self, cites=()):
        async with ledger.locked(self.pool, self.id) as db:
            call_id = await calls.open_call(db, self.id, f"call-{next(_numbers)}", "uid", 10**10, 1)
            await publishing.cite(db, self.id, call_id, cites)
        return call_id

    async def start(self, name, lab, *, call=None, verifies=None, task=True, investigator=None):
        """A funded run. With no lab, its Grant is the mayor's."""
        proposal = Answer(title=f"Plan for {name}", method="Try it.", verifies=verifies) if lab else None
        snapshot = launches.snapshot(proposal=proposal, **{} if task else {"task": None})
        parent = (call or await self.call()) if lab else self.id
        async with ledger.locked(self.pool, self.id) as db:
            grant = await grants.open_grant(db, parent, f"g{next(_numbers)}", 10**8, snapshot, published=True)
            if lab:
                submission = Submission(name, Applicant(lab, investigator or name), proposal)
                await calls.save_answer(db, parent, submission, published=True)
                await db.execute(
                    "update proposals set grant_id = $1, decision = $4 where (call_id, name) = ($2, $3)",
                    *(grant, parent, name, {"phase": "Funded", "reason": "Funded", "message": "", "cost": 5}),
                )
            self.runs[name] = await runs.open_run(db, grant, name, launches.plan())
        return self.runs[name]

    async def finish(self, name, *, cleared=True, improved=True, paper=True, **fields):
        written = Paper(**{"title": name, "abstract": "It works.", "outcome": "Positive"} | fields)
        conclusion = Conclusion(stop="Finished", paper=written if paper else None)
        await records.conclude(self.pool, self.runs[name], conclusion)
        metrics = [MetricResult(subtask="sorting", name="accuracy", value=0.75)]
        result = Result(normalized=NORMALIZED, completion=1, improved=improved, metrics=metrics)
        async with ledger.locked(self.pool, self.id) as db:
            await runs.finish(
                db, self.runs[name], Finish(phase="Completed", stop_reason="Finished", result=result)
            )
        await self.decide(name, cleared)

    async def decide(self, name, cleared):
        await publishing.decide(self.pool, self.runs[name], cleared, at_once=self.at_once)

    async def paper(self, name, lab, *, call=None, verifies=None, task=True, investigator=None, **outcome):
        await self.start(name, lab, call=call, verifies=verifies, task=task, investigator=investigator)
        await self.finish(name, **outcome)

    async def read(self, name, lab=None):
        """As the mayor, if no lab is named."""
        return await library.read(self.pool, self.lab(lab) if lab else self.mayor, name)
