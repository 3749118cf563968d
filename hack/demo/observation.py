"""What a demo's namespace holds of one call, at one moment."""

from collections.abc import Iterator
from dataclasses import dataclass

from grantry.api.call import Call
from grantry.api.grant import Grant
from grantry.api.proposal import Proposal
from grantry.api.resource import Resource
from grantry.api.run import ResearchRun
from grantry.cli.output import one_line
from grantry.manifests.names import CALL
from hack.cluster.kubectl import Object


def _is_stalled(resource: Resource) -> bool:
    return any((each.type, each.status) == ("Stalled", "True") for each in resource.status.conditions)


@dataclass(frozen=True)
class Observation:
    call: Call
    proposals: list[Proposal]
    grants: list[Grant]
    runs: list[ResearchRun]

    @classmethod
    def of(cls, objects: list[Object], call: str) -> "Observation":
        def every[R: Resource](kind: type[R]) -> list[R]:
            return [kind.model_validate(found) for found in objects if found["kind"] == kind.__name__]

        def of_call[R: Resource](kind: type[R]) -> list[R]:
            return [each for each in every(kind) if each.metadata.labels.get(CALL) == call]

        (held,) = (each for each in every(Call) if each.name == call)
        return cls(held, of_call(Proposal), of_call(Grant), of_call(ResearchRun))

    def states(self) -> Iterator[tuple[str, str]]:
        """Each object's name, and a line about it that changes when there is news."""
        for resource in (self.call, *self.proposals, *self.grants, *self.runs):
            if phase := resource.phase:
                troubled = phase in ("Pending", "Suspended", "Failed") or _is_stalled(resource)
                detail = one_line(resource.message) if troubled else ""
                yield f"{type(resource).__name__} {resource.name}", f"{phase}: {detail}" if detail else phase

    @property
    def stalled(self) -> list[Resource]:
        """What cannot go on without a person."""
        unfinished = [run for run in self.runs if run.phase not in run.final_phases]
        return [each for each in (self.call, *self.grants, *unfinished) if _is_stalled(each)]
