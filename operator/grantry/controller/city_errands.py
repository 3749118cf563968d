"""A city's standing errands. Each has a reconciler of its own, which the City's status quotes."""

from grantry.api.city import City
from grantry.api.errand import ErrandStatus
from grantry.controller.queue import Key
from grantry.controller.world import World, key_of
from grantry.lifecycle.calls import Invitee
from grantry.society.awards import Applicant

MEMORY, CONFERENCES = "memory", "conferences"  # kinds of Key, under the city's name


def keys(namespace: str, city: str) -> list[Key]:
    return [Key(kind, namespace, city) for kind in (MEMORY, CONFERENCES)]


def governed(world: World, key: Key) -> tuple[City, int] | None:
    """The city and its account. None until the City's own reconcile has run, which wakes this one."""
    city = world.cache.cities.get(key.namespace, key.name)
    if city and (government := world.governments.get(key_of(city))):
        return city, government.city_id
    world.errand_statuses.pop(key, None)
    return None


def residents(world: World, city: City) -> dict[Applicant, Invitee]:
    """The investigators for whom a model speaks."""
    return {
        Applicant(lab.name, each.name): Invitee(lab, each)
        for lab in world.cache.labs.under(city.namespace, city.name)
        for each in lab.spec.investigators
        if not each.external
    }


def show(world: World, key: Key, status: ErrandStatus) -> None:
    if world.errand_statuses.get(key) != status:
        world.errand_statuses[key] = status
        world.queue.add(Key(City.plural, key.namespace, key.name))
