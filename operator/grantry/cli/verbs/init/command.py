"""`kubectl grantry init`."""

import math
import re
import shlex
from pathlib import Path

import click
import yaml

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.lab import Lab
from grantry.api.resource import Resource
from grantry.cli.amounts import amount
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, say
from grantry.cli.session import Session, manifest, valid_name
from grantry.cli.verbs.init import population
from grantry.money.amounts import dollars, printed
from grantry.protocol.json import Json

MOST_INVESTIGATORS = 50_000
_MOST_IN_A_LAB = 500  # `kubectl apply` keeps a copy of the object in an annotation of at most 256 KiB
_USUAL_LAB = 25
_DIRECTION = "Understand what makes small networks learn quickly."
_BRIEF = "Train to the same loss in fewer steps, by any method."
_HEADINGS = {
    "city.yaml": "# The pool is dollars: the most that this city may ever spend.",
    "labs.yaml": "# Each investigator decides alone whether to answer a call.",
    "call.yaml": "# Applying this spends money. What the call does not spend returns to the pool.\n"
    "# Add `holdAward: true` to review the proposals yourself before any is funded.",
}


def _mix(text: str) -> dict[str, float]:
    mix = {}
    for part in text.split(","):
        found = re.fullmatch(r"\s*([a-z]+?)s?\s*[=:]\s*([0-9]{1,9}(\.[0-9]+)?)%?\s*", part, re.IGNORECASE)
        if not found or (role := found[1].title()) not in population.ROLES or role in mix:
            raise click.BadParameter("Give each role once, as in maverick=30,follower=50,skeptic=20.")
        mix[role] = float(found[2])
    if not any(mix.values()):
        raise click.BadParameter("One role must have a share above zero.")
    return mix


def _number(micro_dollars: int) -> float:
    return int(value) if (value := dollars(micro_dollars)).is_integer() else value


def _manifest(session: Session, kind: type[Resource], name: str, spec: Json) -> Json:
    metadata = {"name": valid_name(name)}
    if session.named_namespace:
        metadata["namespace"] = session.named_namespace
    kind.model_validate(made := manifest(kind, metadata, spec))
    return made


def _write(folder: Path, files: dict[str, list[Json]]) -> None:
    if taken := [str(folder / name) for name in files if (folder / name).exists(follow_symlinks=False)]:
        raise PluginError(f"Nothing was written, since this exists: {', '.join(taken)}. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, manifests in files.items():
        with (folder / name).open("x", encoding="utf-8") as file:
            print(_HEADINGS[name], file=file)
            yaml.safe_dump_all(manifests, file, sort_keys=False, allow_unicode=True, width=100)


@click.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
@click.option("--city", default="harbour", metavar="NAME", help="The city's name.")
@click.option("--pool", type=amount, default="50", metavar="DOLLARS", help="The most that it may ever spend.")
@click.option("--direction", default=_DIRECTION, show_default=False, help="Its broad research aim.")
@click.option(
    "--investigators", "total", type=click.IntRange(1, MOST_INVESTIGATORS), default=6, help="How many."
)
@click.option(
    "--labs", type=click.IntRange(1, 2000), help=f"Default: one for each {_USUAL_LAB}, and at least 2."
)
@click.option(
    "--mix", type=_mix, default="maverick=1,follower=1,skeptic=1", metavar="MIX", help="Shares of the roles."
)
@click.option("--seed", type=int, default=0, help="The same seed gives the same investigators.")
@click.option("--call", default="first", metavar="NAME", help="The call's name.")
@click.option("--brief", default=_BRIEF, show_default=False, help="What the call asks for.")
@click.option("--budget", type=amount, metavar="DOLLARS", help="The call's. Default: two fifths of the pool.")
@click.option("--task", metavar="NAME", help="A ResearchTask for the call. Default: open-ended work.")
@with_session()
def command(
    session: Session,
    folder: Path,
    city: str,
    pool: int,
    direction: str,
    total: int,
    labs: int | None,
    mix: dict[str, float],
    seed: int,
    call: str,
    brief: str,
    budget: int | None,
    task: str | None,
) -> None:
    """Write city.yaml, labs.yaml and call.yaml in FOLDER. It needs no cluster, and overwrites nothing."""
    labs = labs or min(total, max(2, math.ceil(total / _USUAL_LAB)))
    if not labs <= total <= labs * _MOST_IN_A_LAB:
        raise click.UsageError(f"Each lab needs from 1 to {_MOST_IN_A_LAB} investigators: change --labs.")
    budget = pool * 2 // 5 if budget is None else budget
    if not 0 < budget <= pool:
        raise click.UsageError(
            f"The call's budget must be above zero, and within the pool of {printed(pool)}."
        )
    request = {"city": city, "brief": brief, "budget": _number(budget), "horizon": "6h"}
    specs = population.labs(city, total, labs, mix, seed)
    files = {
        "city.yaml": [_manifest(session, City, city, {"pool": _number(pool), "direction": direction})],
        "labs.yaml": [_manifest(session, Lab, name, spec) for name, spec in specs.items()],
        "call.yaml": [_manifest(session, Call, call, request | ({"task": task} if task else {}))],
    }
    _write(folder, files)
    paths = [str(folder / name) for name in files]
    if session.json:
        emit({"written": paths, "labs": labs, "investigators": population.apportion(total, mix)})
        return
    say(f"Wrote the city {city} with a pool of {printed(pool)}, {total:,} investigators in {labs:,} labs,")
    say(f"and the call {call} for {printed(budget)}. A fifth of that pays for proposals and reviews:")
    say(f"{printed(budget // 5 // total)} an investigator. Read the files, then:\n")
    say(shlex.join(["kubectl", "apply", *(word for path in paths for word in ("-f", path))]), indent=2)
    say("kubectl grantry status --watch", indent=2)
