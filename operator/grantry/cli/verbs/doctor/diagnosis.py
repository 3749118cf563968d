"""From the facts of a cluster to what `doctor` says of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from grantry.api.city import City
from grantry.cli.output import money
from grantry.protocol.cluster import ClusterFacts

Outcome = Literal["ok", "warning", "failed", "not checked"]


@dataclass(frozen=True)
class Finding:
    check: str
    outcome: Outcome
    detail: str


_FIREWALL: dict[str, tuple[Outcome, str]] = {
    "Enforced": ("ok", "A port that a policy closes stayed silent, and the open one beside it answered."),
    "NotEnforced": (
        "failed",
        "A port that a policy closes answered, so no agent will start. The admin must install a network "
        "plugin that enforces NetworkPolicy.",
    ),
    "GatewayDown": ("failed", "The gateway does not answer, so no model can be called. Tell the admin."),
}


def models_of(city: City, facts: ClusterFacts) -> list[str]:
    review = city.spec.review
    names = [name or facts.default_model for _, name in city.spec.models]
    names += [judge.model for judge in (*review.judges, review.triage) if judge and judge.model]
    return list(dict.fromkeys(names))


def _isolation(facts: ClusterFacts) -> Iterator[Finding]:
    yield Finding("network policy", *_FIREWALL[facts.firewall])
    if missing := ", ".join(facts.missing_policies):
        yield Finding("admission", "failed", f"Not bound with Deny: {missing}. `helm upgrade` restores them.")
    else:
        yield Finding("admission", "ok", "The policies that keep Grantry from changing a pool are bound.")
    if facts.runtime_class_exists:
        yield Finding("runtime class", "ok", f"Runs use {facts.runtime_class}.")
    elif facts.runtime_class:
        yield Finding(
            "runtime class", "failed", f"The chart names {facts.runtime_class}, which does not exist."
        )


def _machines(facts: ClusterFacts) -> Iterator[Finding]:
    if count := facts.nodes_for_usual_run:
        yield Finding("nodes", "ok", f"{count} can take a run of the default size ({facts.usual_run}).")
    else:
        detail = f"No ready, untainted node fits a run of the default size ({facts.usual_run})."
        yield Finding("nodes", "warning", detail)
    if not facts.gpu_types:
        yield Finding("GPUs", "warning", "The chart has no gpuTypes, so runs can use only CPUs.")
    for name, gpu in facts.gpu_types.items():
        price = f"{money(gpu.price_per_hour)} an hour"
        if gpu.total:
            detail = f"{gpu.total} in all, at most {gpu.most_on_a_node} on a node; {price}."
        else:
            detail = (
                "No ready node offers one. Unless an autoscaler adds them, the admin should check the device "
                "plugin, and the type's resource, nodeSelector and tolerations."
            )
        yield Finding(f"GPU {name}", "ok" if gpu.total else "warning", detail)
    storage = facts.storage
    if not storage.exists:
        lack = f"no StorageClass {storage.name}" if storage.name else "no default StorageClass"
        yield Finding(
            "storage", "failed", f"There is {lack}. The admin must set the chart's storageClassName."
        )
    elif storage.waits_for_pod:
        yield Finding("storage", "ok", f"Volumes come from the class {storage.name}.")
    else:
        detail = f"The class {storage.name} places a volume before its pod, perhaps far from its GPU."
        yield Finding("storage", "warning", detail)
    if facts.datasets:
        yield Finding("datasets", "not checked", f"The chart offers {', '.join(facts.datasets)}.")


def _models(facts: ClusterFacts, cities: Sequence[City]) -> Iterator[Finding]:
    needed = {name for city in cities for name in models_of(city, facts)} or {facts.default_model}
    for name in sorted(needed - facts.models.keys()):
        yield Finding(f"model {name}", "failed", "It is needed, and is not in the chart's models.")
    for name, model in facts.models.items():
        if model.input is None:
            detail = f"{model.model} has no known price, so it is refused. The admin must give it one."
            yield Finding(f"price of {name}", "failed" if name in needed else "warning", detail)
        else:
            detail = f"{model.model}: {money(model.input)} in, {money(model.output)} out, a million tokens."
            yield Finding(f"price of {name}", "ok", detail)


def _prices(facts: ClusterFacts) -> Iterator[Finding]:
    hourly = {"a CPU": facts.prices.cpu_hour, "a GiB": facts.prices.memory_gib_hour}
    listed = " and ".join(f"{what} costs {money(price)}" for what, price in hourly.items())
    hourly |= {f"a GPU {name}": gpu.price_per_hour for name, gpu in facts.gpu_types.items()}
    if free := [what for what, price in hourly.items() if not price]:
        yield Finding(
            "compute prices", "warning", f"The pool does not limit what is free: {', '.join(free)}."
        )
    else:
        yield Finding("compute prices", "ok", f"For an hour, {listed}.")
    if caps := facts.tenant.to_json():
        yield Finding(
            "limits", "ok", f"This namespace has {', '.join(f'{k} {v:,.12g}' for k, v in caps.items())}."
        )


def _cities(cities: Sequence[City]) -> Iterator[Finding]:
    if not cities:
        yield Finding("controller", "not checked", "This namespace has no City for it to look after.")
    for city in cities:
        ready, check = city.ready, f"city {city.name}"
        if not ready or not city.seen:
            yield Finding(check, "warning", "The controller has not seen its latest spec. Is it running?")
        else:
            outcome: Outcome = (
                "failed" if ready.status != "True" else "warning" if city.spec.suspend else "ok"
            )
            yield Finding(check, outcome, ready.message)


def diagnose(facts: ClusterFacts, cities: Sequence[City]) -> Iterator[Finding]:
    yield from _isolation(facts)
    yield from _machines(facts)
    yield from _models(facts, cities)
    yield from _prices(facts)
    yield from _cities(cities)
