"""Makes a grant's namespace, and keeps its quota at what the grant's runs were funded for."""

from decimal import Decimal
from pathlib import Path

from grantry.controller.requirements import require_datasets
from grantry.controller.waiting import Blocked
from grantry.controller.world import World
from grantry.kube.client import CLAIMS, NAMESPACES, POLICIES, QUOTAS, SECRETS, VOLUMES, quantity
from grantry.manifests import namespaces
from grantry.protocol.json import Json
from grantry.store import couriers, grants

_PULL_SECRETS = Path("/etc/grantry/pull-secrets")
_DOCKER_CONFIG = ".dockerconfigjson"


def _amounts(listed: dict[str, str]) -> dict[str, Decimal]:
    return {resource: quantity(text) for resource, text in listed.items()}


async def _furnish(world: World, record: grants.GrantRecord, labels: dict[str, str]) -> None:
    kube, name, settings = world.kube, record.namespace, world.settings
    require_datasets(world, record.snapshot.environment)
    home = await kube.create(NAMESPACES, namespaces.namespace(name, labels)) or await kube.get(
        NAMESPACES, None, name
    )
    if not home or "deletionTimestamp" in home["metadata"]:
        raise Blocked(
            "NamespaceTerminating", f"Waits for the namespace {name} to go, to make it anew.", retry=2
        )
    for policy in namespaces.policies(name, labels, settings):
        await kube.create(POLICIES, policy)
    for secret in settings.image_pull_secrets:
        values = {_DOCKER_CONFIG: (_PULL_SECRETS / secret / _DOCKER_CONFIG).read_text()}
        await kube.create(
            SECRETS, namespaces.secret(secret, name, labels, values, "kubernetes.io/dockerconfigjson")
        )
    for dataset in record.snapshot.environment.datasets:
        volume, claim = namespaces.dataset_volume(home, labels, dataset, settings.datasets[dataset])
        await kube.create(VOLUMES, volume)
        await kube.create(CLAIMS, claim)


async def keep(world: World, grant_id: int, record: grants.GrantRecord, labels: dict[str, str]) -> None:
    """The quota is made last, and no pod starts without it, so it stands for the whole namespace."""
    hard = namespaces.allowance(await grants.run_plans(world.db, grant_id), record.snapshot, world.settings)
    if at_work := await couriers.at_work(world.db, grant_id):
        hard |= {each: hard.get(each, 0) + at_work * amount for each, amount in namespaces.OUR_DEMAND.items()}
    wanted = namespaces.quota(record.namespace, labels, hard)
    if not (quota := world.cache.quotas.get(record.namespace, namespaces.QUOTA)):
        await _furnish(world, record, labels)
        world.cache.quotas.put(await world.kube.create(QUOTAS, wanted))
    elif _amounts(quota["spec"]["hard"]) != hard:
        change: Json = {"spec": {"hard": dict.fromkeys(quota["spec"]["hard"]) | wanted["spec"]["hard"]}}
        world.cache.quotas.put(await world.kube.patch(QUOTAS, record.namespace, namespaces.QUOTA, change))


def has_room(world: World, namespace: str, demand: dict[str, Decimal]) -> bool:
    """A quota is enforced only once its status is filled in, and a Job that it refuses retries slowly."""
    status = (world.cache.quotas.get(namespace, namespaces.QUOTA) or {}).get("status", {})
    hard, used = _amounts(status.get("hard", {})), _amounts(status.get("used", {}))
    return all(
        each in hard and each in used and used[each] + amount <= hard[each] for each, amount in demand.items()
    )


async def remove(world: World, namespace: str) -> None:
    home = world.cache.namespaces.get("", namespace)
    if home and "deletionTimestamp" not in home["metadata"]:
        await world.kube.delete(NAMESPACES, None, namespace)
