"""The Lab reconciler: each investigator's standing."""

from collections import Counter

from grantry.api.city import City
from grantry.api.lab import InvestigatorStatus, LabStatus
from grantry.api.resource import Printed
from grantry.controller.queue import Key
from grantry.controller.reporting import report
from grantry.controller.world import World
from grantry.lifecycle.conditions import Readiness
from grantry.money.amounts import dollars, micros, printed
from grantry.society.reputation import contributions, reputation
from grantry.store import library


async def standing_of(
    world: World, city: City, lab: str, investigators: list[str]
) -> list[InvestigatorStatus]:
    won, findings = await library.lab_record(world.db, city.namespace, city.name, lab, investigators)
    reward = city.spec.reward_negative_results
    return [
        InvestigatorStatus(
            name=name,
            reputation=reputation(findings[name], reward_negative=reward),
            credit_won=dollars(won[name]),
            contributions=dict(Counter(kind for each in findings[name] for kind in contributions(each))),
        )
        for name in investigators
    ]


async def reconcile(world: World, key: Key) -> None:
    if not (lab := world.cache.labs.get(key.namespace, key.name)):
        return
    if not (city := world.cache.cities.get(key.namespace, lab.spec.city)):
        message = f"There is no City {lab.spec.city} in this namespace."
        await report(world, lab, LabStatus(), Readiness("Reconciling", "CityNotFound", message))
        return
    standings = await standing_of(world, city, lab.name, [each.name for each in lab.spec.investigators])
    won = sum(micros(each.credit_won) for each in standings)
    status = LabStatus(
        phase="Active", investigators=standings, credit_won=dollars(won), printed=Printed(budget=printed(won))
    )
    await report(world, lab, status, Readiness("Ready", "Active", f"Takes part in the calls of {city.name}."))
