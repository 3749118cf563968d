"""Which reconciles a change calls for. A reconciler wakes its own children once it has acted."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.grant import Grant
from grantry.api.lab import Lab
from grantry.api.proposal import Proposal
from grantry.api.resource import Resource
from grantry.api.run import ResearchRun
from grantry.api.task import ResearchTask
from grantry.controller import city_errands
from grantry.controller.queue import Key, Queue
from grantry.controller.world import World, key_of
from grantry.kube.cache import Table
from grantry.kube.client import PODS
from grantry.lifecycle.pods import PodView
from grantry.manifests import names
from grantry.protocol.couriers import REQUEST_LABEL
from grantry.protocol.json import Json


def _edition(resource: Resource | None) -> object:
    """All of an object but its status."""
    return resource and vars(resource.metadata) | {"resource_version": None}


def _only_moved_on(old: Resource | None, new: Resource | None) -> bool:
    """A run that goes from stage to stage concerns its grant only when it spends or ends."""
    if not (isinstance(old, ResearchRun) and isinstance(new, ResearchRun)):
        return False
    return not new.finished and new.status.spent == old.status.spent


def _is_settled(found: object) -> bool:
    """Whether its status says that nothing is left to do."""
    if not isinstance(found, Resource) or found.deleting or not (found.finished and found.seen):
        return False
    errands = (found.status.rescore, found.status.paper_review) if isinstance(found, Call) else ()
    return REQUEST_LABEL not in found.metadata.labels and all(
        not each or each.reason == "Done" for each in errands
    )


def _unfinished(resources: Iterable[Resource]) -> list[Key]:
    return [key_of(each) for each in resources if not each.finished]


def _parents(world: World, resource: Resource) -> list[Key]:
    """Those whose status or next step depends on this one's status."""
    cache, namespace = world.cache, resource.namespace
    match resource:
        case City() if namespace in world.settings.tenants:
            return [key_of(each) for each in cache.cities.under(namespace) if each.name != resource.name]
        case Call():
            kinds = [City.plural, city_errands.MEMORY] if resource.status.awarded_at else [City.plural]
            return [Key(kind, namespace, resource.spec.city) for kind in kinds]
        case Grant():
            proposal = cache.proposals.get(namespace, resource.spec.proposal or "")
            call = proposal.spec.call if proposal else resource.metadata.labels.get(names.CALL)
            city = Key(City.plural, namespace, resource.spec.city)
            return [city, Key(Call.plural, namespace, call)] if call else [city]
        case ResearchRun():
            grant = cache.grants.get(namespace, resource.spec.grant)
            outcomes = city_errands.keys(namespace, grant.spec.city) if grant and resource.finished else []
            return [Key(Grant.plural, namespace, resource.spec.grant), *outcomes]
    return []


def _readers(world: World, resource: Resource) -> list[Key]:
    """Those that depend on this one's spec, or on its being there."""
    cache, namespace = world.cache, resource.namespace
    match resource:
        case Lab():
            return _unfinished(cache.calls.under(namespace, resource.spec.city))
        case ResearchTask():
            users: list[Call | Grant] = [*cache.calls, *cache.grants]
            return _unfinished(
                each for each in users if (each.namespace, each.spec.task) == (namespace, resource.name)
            )
        case Call():
            return _unfinished(cache.proposals.under(namespace, resource.name))
        case Proposal():
            return [Key(Call.plural, namespace, resource.spec.call)]
        case Grant():
            return _unfinished(cache.runs.under(namespace, resource.name))
    return []


def _wake_labelled(world: World, table: Table[Any], labels: dict[str, str], label: str) -> None:
    """Wakes the object that a label names. Only a name too long for a label needs the search."""
    home, value = labels.get(names.HOME, ""), labels.get(label, "")
    if found := table.get(home, value) or next(
        (each for each in table if each.namespace == home and names.fitted(each.name) == value), None
    ):
        world.queue.add(key_of(found))


def _resource_changed(world: World, old: Resource | None, new: Resource | None) -> None:
    edited = _edition(old) != _edition(new)
    if not edited and _only_moved_on(old, new):
        return
    for resource in filter(None, (old, new) if edited else (new,)):
        keys = [key_of(resource), *_readers(world, resource)] if edited else []
        for key in keys + _parents(world, resource):
            world.queue.add(key)
        if not old or not new or old.metadata.uid != new.metadata.uid:
            world.forget(key_of(resource))


def _city_changed(world: World, brakes: Queue, old: City | None, new: City | None) -> None:
    _resource_changed(world, old, new)
    if _edition(old) == _edition(new) or not (city := new or old):
        return
    for pod in world.cache.pods:
        if not pod.terminal and pod.labels.get(names.HOME) == city.namespace:
            brakes.add(Key(PODS.plural, pod.namespace, pod.name))
    # Its labs may be thousands, and their statuses depend on nothing else of it.
    if not (old and new) or old.spec.reward_negative_results != new.spec.reward_negative_results:
        for lab in world.cache.labs.under(city.namespace, city.name):
            world.queue.add(key_of(lab))


def _pod_changed(world: World, brakes: Queue, old: PodView | None, new: PodView | None) -> None:
    if old and new and old.progress == new.progress:
        return
    if new:
        brakes.add(key := Key(PODS.plural, new.namespace, new.name))
        world.queue.add(key)
    elif old and not old.terminal:
        _wake_labelled(world, world.cache.runs, old.labels, names.RUN)


def _namespace_changed(world: World, old: Json | None, new: Json | None) -> None:
    _wake_labelled(world, world.cache.grants, (new or old or {})["metadata"]["labels"], names.GRANT)


def _quota_changed(world: World, old: Json | None, new: Json | None) -> None:
    for key in world.awaiting_quota.pop((new or old or {})["metadata"]["namespace"], ()):
        world.queue.add(key)
    if not old or not new or old["spec"] != new["spec"]:
        _namespace_changed(world, old, new)


def connect(world: World, brakes: Queue) -> list[Key]:
    """Treats what the cache holds as new, but for the settled objects, which it returns newest last."""
    cache = world.cache
    for table in cache.tables.values():
        table.on_change = partial(_resource_changed, world)
    cache.cities.on_change = partial(_city_changed, world, brakes)
    cache.pods.on_change = partial(_pod_changed, world, brakes)
    cache.quotas.on_change = partial(_quota_changed, world)
    cache.namespaces.on_change = partial(_namespace_changed, world)

    settled: list[Resource] = []
    for table in cache.tables.values():
        if table in (cache.namespaces, cache.quotas):
            continue  # they would wake every grant that has kept its workspace
        for found in table:
            if not _is_settled(found):
                table.on_change(None, found)
            elif not isinstance(found, Proposal):  # its call speaks for it
                settled.append(found)
    return [key_of(each) for each in sorted(settled, key=lambda each: int(each.metadata.resource_version))]
