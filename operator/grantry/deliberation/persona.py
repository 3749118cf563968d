"""Who an investigator is told that it is."""

from typing import Any

from grantry.lifecycle.calls import Invitee


def persona(who: Invitee) -> dict[str, Any]:
    described = who.investigator.model_dump(exclude={"external"}, exclude_none=True)
    return described | {"lab": who.lab.name, "mandate": who.lab.spec.mandate}
