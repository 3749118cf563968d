"""The runs of some grants, with all that a scoreboard counts of them."""

from collections.abc import Iterator
from itertools import batched

from grantry.api.grant import Grant
from grantry.api.run import ResearchRun
from grantry.cli.session import Session
from grantry.manifests.names import CALL
from grantry.protocol.scores import MAX_GRANTS, TALLIES_PATH, Tallies, Tally
from grantry.scoring.board import Entrant


def experiment_of(grant: Grant) -> str:
    return grant.spec.experiment or grant.metadata.labels.get(CALL) or grant.name


def entrants(session: Session, grants: dict[str, Grant]) -> Iterator[Entrant]:
    # The runs first, so that the tally of one that has ended is whole.
    listed = session.items(ResearchRun)
    runs = [ResearchRun.model_validate(raw) for raw in listed if raw["spec"]["grant"] in grants]
    known = Tallies()
    for names in batched(grants, MAX_GRANTS):
        page = session.clerk.get(TALLIES_PATH, Tallies, grant=names)
        known.subtasks |= page.subtasks
        known.runs |= page.runs
    for run in runs:
        grant = grants[run.spec.grant]
        subtasks, tally = known.subtasks.get(grant.name, []), known.runs.get(run.name) or Tally()
        yield Entrant(experiment_of(grant), grant.spec.task or "", subtasks, run, tally)
