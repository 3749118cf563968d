"""`kubectl grantry doctor`."""

import textwrap

import click

from grantry.api.city import City
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, one_line, table
from grantry.cli.session import Session
from grantry.cli.verbs.doctor import probe
from grantry.cli.verbs.doctor.diagnosis import Finding, diagnose
from grantry.money.amounts import printed
from grantry.protocol.cluster import CLUSTER_PATH, ClusterFacts

_DETAIL_WIDTH = 70


def _unprobed(facts: ClusterFacts, probed: bool, gpus: tuple[str, ...]) -> list[Finding]:
    findings = [
        Finding(
            f"run on {name}", "not checked", f"--gpu {name} tries one, for at most {printed(gpu.probe_cost)}."
        )
        for name, gpu in facts.gpu_types.items()
        if name not in gpus
    ]
    detail = (
        "Whether a sandbox starts, its volume takes a write, and each model answers with its key. "
        f"--probe tries, for at most {printed(facts.probe_cost)} a model."
    )
    return findings if probed else [*findings, Finding("real run", "not checked", detail)]


def _rows(finding: Finding) -> list[tuple[str, str, str]]:
    first, *rest = textwrap.wrap(one_line(finding.detail), _DETAIL_WIDTH, break_on_hyphens=False) or [""]
    return [(finding.check, finding.outcome, first), *(("", "", line) for line in rest)]


@click.command()
@click.argument("city", required=False)
@click.option(
    "--probe", "probing", is_flag=True, help="Also start a short run for each of the city's models."
)
@click.option("--gpu", "gpus", multiple=True, metavar="TYPE", help="Also probe with one GPU of this type.")
@click.option(
    "--timeout", type=click.IntRange(1), default=300, show_default=True, help="Seconds for the probes."
)
@with_session()
def command(session: Session, city: str | None, probing: bool, gpus: tuple[str, ...], timeout: int) -> None:
    """Check policy enforcement, nodes, GPUs, storage, models and prices. Exits with 1 if a check fails.

    It spends nothing, except that the city pays for probes.
    """
    probing = probing or bool(gpus)
    cities = [session.get(City, city)] if city or probing else session.list(City)
    cities[:1] = map(session.once_seen, cities[:1])  # it may have been applied a moment ago
    facts = session.clerk.get(CLUSTER_PATH, ClusterFacts)
    if unknown := set(gpus) - facts.gpu_types.keys():
        raise PluginError(
            f"The chart has no GPU type {min(unknown)}. It has: {', '.join(facts.gpu_types) or 'none'}."
        )
    findings = list(diagnose(facts, cities))
    if probing:
        findings += probe.run(session, cities[0], probe.plan(cities[0], facts, gpus), timeout)
    findings += _unprobed(facts, probing, gpus)
    if session.json:
        emit(findings)
    else:
        table(("CHECK", "RESULT", "DETAIL"), (row for each in findings for row in _rows(each)))
    if failed := [each.check for each in findings if each.outcome == "failed"]:
        raise PluginError(f"Failed: {', '.join(failed)}.")
