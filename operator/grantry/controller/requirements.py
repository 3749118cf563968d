"""What must exist before work is funded. Each check raises `Blocked`, naming what is missing."""

import io
import tarfile
from base64 import b64decode
from collections.abc import Iterable

from grantry.api.city import City
from grantry.api.network import CityNetwork
from grantry.api.task import Files
from grantry.api.work import Environment
from grantry.controller.queue import Key
from grantry.controller.reporting import Blocked, NotYet
from grantry.controller.world import Government, World
from grantry.kube.client import CONFIG_MAPS
from grantry.money.tariffs import UnpricedModelError, tariff_for
from grantry.protocol.plans import Snapshot
from grantry.scoring.results import bad_paths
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


def describe_work(
    world: World,
    namespace: str,
    city: City | None,
    task: str | None,
    environment: Environment | None,
    brief: str | None,
) -> Snapshot:
    """Today's task, rules and prices. `with_files` completes it."""
    spec = None
    if task:
        if not (found := world.cache.tasks.get(namespace, task)):
            raise Blocked("TaskNotFound", f"There is no ResearchTask {task} in this namespace.")
        spec, environment = found.spec, found.spec.environment
        if problems := bad_paths(spec.subtasks):
            raise Blocked("BadMetricPath", f"ResearchTask {task}: {'; '.join(problems)}", stalled=True)
    environment = environment or Environment()
    require_datasets(world, environment)
    settings = world.settings
    return Snapshot(
        task=spec,
        environment=environment.model_copy(update={"image": environment.image or settings.images.sandbox}),
        brief=brief,
        network=city.spec.network if city else CityNetwork(),
        prices=settings.prices,
        gpu_types=settings.gpu_types,
        default_gpu_type=settings.default_gpu_type,
    )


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


async def _store(world: World, namespace: str, files: Files | None) -> str | None:
    if (contents := await require_files(world, namespace, files)) is None:
        return files.bundle if files else None
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in sorted(contents.items()):
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755 if content.startswith(b"#!") else 0o644
            tar.addfile(member, io.BytesIO(content))
    return await bundles.save_blob(world.db, archive.getvalue())


async def with_files(world: World, namespace: str, snapshot: Snapshot) -> Snapshot:
    if not (task := snapshot.task):
        return snapshot
    starter, grader = [await _store(world, namespace, files) for files in (task.files, task.grader.files)]
    return snapshot.model_copy(update={"starter_files": starter, "grader_files": grader})
