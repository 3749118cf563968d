"""Seeds labs of investigators who differ from one another."""

import tomllib
from collections.abc import Iterator, Mapping
from importlib.resources import files
from itertools import count, cycle, islice, product
from math import floor
from random import Random

from grantry.protocol.json import Json

# The two parameters of each role's beta distribution of risk tolerance.
ROLES = {"Maverick": (6, 2), "Follower": (2, 4), "Skeptic": (3, 3)}
_TRAITS = tomllib.loads((files(__package__) / "population.toml").read_text())


def apportion(total: int, mix: Mapping[str, float]) -> dict[str, int]:
    """By largest remainders, so that the counts add up and each is within one of its share."""
    shares = {role: total * weight / sum(mix.values()) for role, weight in mix.items()}
    counts = {role: floor(share) for role, share in shares.items()}
    for role in sorted(shares, key=lambda each: counts[each] - shares[each])[: total - sum(counts.values())]:
        counts[role] += 1
    return counts


def _numbered(names: list[str]) -> Iterator[str]:
    return (f"{name}-{lap}" if lap > 1 else name for lap in count(1) for name in names)


def _names(random: Random, total: int) -> Iterator[str]:
    names = _TRAITS["birds"].split()
    if total > len(names):
        names = [f"{colour}-{bird}" for colour in _TRAITS["colours"].split() for bird in names]
    return _numbered(random.sample(names, len(names)))


def _approaches(random: Random, role: str) -> Iterator[str]:
    """None comes twice until every one has come."""
    every = list(product(_TRAITS["sources"], _TRAITS["habits"], _TRAITS["values"], _TRAITS["stances"][role]))
    random.shuffle(every)
    return map(" ".join, cycle(every))


def labs(city: str, total: int, lab_count: int, mix: Mapping[str, float], seed: int) -> dict[str, Json]:
    """Each lab's spec by its name. Roles are dealt in turn, so that every lab has about the city's mix."""
    random = Random(seed)
    names, mandates = _names(random, total), _TRAITS["mandates"]
    fields = islice(zip(_numbered(list(mandates)), cycle(mandates.values())), lab_count)
    specs: dict[str, Json] = {
        name: {"city": city, "mandate": text, "investigators": []} for name, text in fields
    }
    seats = cycle(specs.values())
    for role, wanted in apportion(total, {role: mix[role] for role in ROLES if role in mix}).items():
        for approach in islice(_approaches(random, role), wanted):
            risk = round(random.betavariate(*ROLES[role]), 2)
            person = {"name": next(names), "role": role, "riskTolerance": risk, "approach": approach}
            next(seats)["investigators"].append(person)
    return specs
