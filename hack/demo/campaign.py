"""Run three calls on the local cluster, each written against what the last one found."""

from dataclasses import dataclass

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from grantry.protocol.library import Article
from hack.cluster.kubectl import kubectl
from hack.demo import stage
from hack.demo.observation import Observation
from hack.layout import ROOT
from hack.shell import HackError, plain_errors, say

CITY = ROOT / "examples/campaign/city.yaml"
CALL = Environment(
    loader=PackageLoader("hack.demo", "calls"), undefined=StrictUndefined, trim_blocks=True
).get_template("call.yaml.j2")


@dataclass(frozen=True)
class Campaign:
    subject: str  # the paper that was rerun
    standings: list[str]  # its standing after the second call, and after the third
    calls: list[Observation]


def _hold(namespace: str, name: str, part: str | None, cites: list[str], **facts: str) -> Observation:
    text = CALL.render(name=name, part=part, cites=cites, **facts)
    say(f"==> The call {name}: {yaml.safe_load(text)['spec']['brief']}")
    stage.apply_in(namespace, text)
    seen = stage.follow(namespace, name)
    stage.print_outcome(seen)
    stage.check(seen)
    return seen


def _papers(seen: Observation) -> list[str]:
    summaries = (each.status.paper for each in seen.runs if each.status.cleared)
    return sorted(paper.name for paper in summaries if paper and paper.name)


def _standing(namespace: str, subject: str) -> str:
    found = Article.model_validate_json(stage.plugin(namespace, "papers", "show", subject, "--output=json"))
    say(f"==> {subject} is {found.standing}")
    return found.standing


def conduct(namespace: str, model: str | None = None) -> Campaign:
    """Plays the mayor, who reads the library between calls and assigns nothing."""
    stage.apply_in(namespace, CITY.read_text(), model)
    first = _hold(namespace, "explore", None, [])
    if not (papers := _papers(first)):
        raise HackError("The first call left no cleared paper for the skeptics to rerun.")
    subject = papers[0]
    second = _hold(namespace, "check", "skeptics", papers, subject=subject)
    standing = _standing(namespace, subject)
    name, part = ("settle", "arbiters") if standing in ("Disputed", "Unverified") else ("extend", "authors")
    third = _hold(namespace, name, part, [subject, *_papers(second)], subject=subject, standing=standing)
    return Campaign(subject, [standing, _standing(namespace, subject)], [first, second, third])


def main() -> None:
    with stage.staged("python -m hack.demo.campaign", __doc__, CITY) as (namespace, model):
        campaign = conduct(namespace, model)
        stage.show(namespace, "papers")
        stage.show(namespace, "papers", "show", campaign.subject)
        columns = (
            "LAB:.metadata.name,REPUTATION:.status.investigators[*].reputation,WON:.status.printed.budget"
        )
        print(kubectl("get", "labs", "--namespace", namespace, f"--output=custom-columns={columns}"))
        stage.show(namespace, "ledger", "--depth=1")


if __name__ == "__main__":
    with plain_errors():
        main()
