"""Builders of records, papers and the inspector's cases."""

from pathlib import Path

from grantry.api.run import MetricResult
from grantry.api.work import Agent
from grantry.inspector.sources import Sources
from grantry.protocol.brief import Allowance, Brief, ShownMetric, ShownSubtask
from grantry.protocol.checks import Case
from grantry.protocol.outcomes import Conclusion, Evidence, Paper
from grantry.protocol.record import Command, Entry, FileChange, Stopped


def ran(command, output="", *, tool="shell", text="", added=(), modified=(), deleted=()):
    changes = {"Added": added, "Modified": modified, "Deleted": deleted}
    files = [FileChange(path=path, change=change) for change, paths in changes.items() for path in paths]
    return Command(tool=tool, command=command, input=text, output=output, exit_code=0, files=files)


def wrote(path, text):
    return ran(path, tool="write", text=text, added=[path])


def record(*events):
    return [Entry(number=number, event=event) for number, event in enumerate(events, 1)]


def paper(*claims):
    """From (value, entry) pairs."""
    evidence = [Evidence(claim="accuracy", value=value, command=entry) for value, entry in claims]
    return Paper(title="A study", abstract="What came of it.", outcome="Positive", evidence=evidence)


def case(accuracy=0.913, claims=(), *, open_ended=False, window=None, **fields):
    """A run graded on one metric, whose baseline is 0.5."""
    metric = ShownMetric(name="accuracy", goal="Maximize", baseline=0.5)
    brief = Brief(cpus=1, memory=1, disk=1, seed=0, agent=Agent(), model="auditor", context_window=window)
    if not open_ended:
        brief.description = "Classify the images."
        brief.subtasks = [ShownSubtask(name="main", primary=True, metrics=[metric])]
        fields["metrics"] = [MetricResult(subtask="main", name="accuracy", value=accuracy)]
        fields["improved"] = (accuracy or 0) > 0.5
    return Case(brief=brief, conclusion=Conclusion(stop="Finished", paper=paper(*claims)), **fields)


class Kept:
    """Stands in for the gateway, with one run's record."""

    def __init__(self, events, calls=(), balances=(500_000,), closed=True):
        ending = [Stopped()] if closed else []
        self.entries, self.calls, self.balances = record(*events, *ending), list(calls), list(balances)

    async def record(self, after=0):
        for entry in self.entries[after:]:
            yield entry

    async def get(self, path, shape):
        if shape is Allowance:
            return Allowance(credit=self.balances.pop(0) if self.balances[1:] else self.balances[0])
        return shape(calls=self.calls[int(path.rpartition("/")[2]) :])


def sources(run, events, workspace=Path("/nonexistent"), **kept):
    return Sources(Kept(events, **kept), run, workspace)
