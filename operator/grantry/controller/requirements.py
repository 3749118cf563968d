"""What must exist before work is funded. Each check raises `Blocked`, naming what is missing."""

from base64 import b64decode
from collections.abc import Iterable

from grantry.api.city import City
from grantry.api.task import Files
from grantry.api.work import Environment
from grantry.controller.queue import Key
from grantry.controller.waiting import Blocked, NotYet
from grantry.controller.world import Government, World
from grantry.kube.client import CONFIG_MAPS
from grantry.money.tariffs import UnpricedModelError, tariff_for
from grantry.store import bundles


def require_city(world: World, namespace: str, name: str) -> tuple[City, Government]:
    """A city that may spend, and whose latest spec the ledger has seen."""
    if not (city := world.cache.cities.get(namespace, name)):
        raise Blocked("CityNotFound", f"There is no City {name} in this namespace.")
    government = world.governments.get(Key(City.plural, namespace, name))
    if not government or (government.uid, government.generation) != (
        city.metadata.uid,
        city.metadata.generation,
    ):
        raise NotYet
    if government.stopped:
        raise Blocked("Suspended", government.stopped)
    return city, government


def require_models(world: World, names: Iterable[str | None]) -> None:
    models = world.settings.models
    for name in {name or world.settings.default_model for name in names}:
        if name not in models:
            known = ", ".join(models) or "none"
            raise Blocked(
                "ModelNotFound", f"The model {name!r} is not in the chart's models (it has: {known})."
            )
        try:
            tariff_for(models[name])
        except UnpricedModelError as error:
            raise Blocked("ModelUnpriced", str(error)) from None


def require_datasets(world: World, environment: Environment) -> None:
    for name in environment.datasets:
        if name not in world.settings.datasets:
            raise Blocked("DatasetNotFound", f"The dataset {name!r} is not in the chart's datasets.")


async def require_files(world: World, namespace: str, files: Files | None) -> dict[str, bytes] | None:
    """Returns the contents of a ConfigMap, if that is where they are."""
    if files and files.bundle and not await bundles.has(world.db, namespace, files.bundle):
        message = (
            f"The bundle {files.bundle[:12]} has not been pushed to this namespace. "
            "Run `kubectl grantry task push` on the task's folder."
        )
        raise Blocked("FilesNotFound", message, retry=3)
    if not files or not files.config_map:
        return None
    if not (found := await world.kube.get(CONFIG_MAPS, namespace, files.config_map)):
        # ConfigMaps are not watched: that would take the right to list every one in the cluster.
        raise Blocked(
            "FilesNotFound", f"There is no ConfigMap {files.config_map} in this namespace.", retry=3
        )
    text = {name: content.encode() for name, content in found.get("data", {}).items()}
    return text | {name: b64decode(content) for name, content in found.get("binaryData", {}).items()}
