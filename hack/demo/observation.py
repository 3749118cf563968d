"""What a demo's namespace holds of one call, at one moment."""

from collections.abc import Iterator
from dataclasses import dataclass

from grantry.api.call import Call
from grantry.api.grant import Grant
from grantry.api.proposal import Proposal
from grantry.api.resource import Condition, Resource
from grantry.api.run import ResearchRun
from grantry.manifests.names import CALL
from hack.cluster.kubectl import Object


def plain(text: str) -> str:
    """One line with no control characters, so that a model's words cannot drive the terminal."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def condition(resource: Resource, kind: str) -> Condition | None:
    return next((each for each in resource.status.conditions if each.type == kind), None)


def explanation(resource: Resource) -> str:
    ready = condition(resource, "Ready")
    return plain(ready.message) if ready else ""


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
        followed: list[Call | Proposal | Grant | ResearchRun] = [
            self.call,
            *self.proposals,
            *self.grants,
            *self.runs,
        ]
        for resource in followed:
            if phase := resource.status.phase:
                troubled = phase in ("Pending", "Suspended", "Failed") or condition(resource, "Stalled")
                detail = explanation(resource) if troubled else ""
                yield f"{type(resource).__name__} {resource.name}", f"{phase}: {detail}" if detail else phase

    @property
    def stalled(self) -> list[Resource]:
        """What cannot go on without a person."""
        unfinished = [run for run in self.runs if run.status.phase not in ("Completed", "Failed")]
        waiting: list[Resource] = [self.call, *self.grants, *unfinished]
        return [
            each for each in waiting if (stalled := condition(each, "Stalled")) and stalled.status == "True"
        ]
