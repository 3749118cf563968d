"""What an investigator is shown, with defaults."""

from dataclasses import replace
from datetime import UTC, datetime

from grantry.api.lab import Lab
from grantry.deliberation.invitation import Invitation, Shelf
from grantry.deliberation.questions import Announcement
from grantry.lifecycle.calls import Invitee
from grantry.money.prices import PriceList
from grantry.protocol.library import Listing
from grantry.protocol.memory import Memory
from tests.support import city as the

CALL = Announcement(direction=None, brief="Do more with less.", task=None)
PRICES = PriceList(gpu_hour=2_000_000, machine_hour=45_000, fixed=520_000)


def invitation(role="Maverick", risk=0.5, mandate="Optimisers.", name="someone", **changes):
    """To an investigator of the lab `home`."""
    lab = Lab.model_validate(
        the.lab("home", [{"name": name, "role": role, "riskTolerance": risk}], mandate=mandate)
    )
    who = Invitee(lab, lab.spec.investigators[0])
    return replace(Invitation(CALL, "1h", PRICES, 5_000_000, "", who, Memory(), Shelf(), []), **changes)


def listing(name, lab="abroad", **fields):
    return Listing(**{"name": name, "lab": lab, "title": name, "filed_at": datetime.now(UTC)} | fields)
