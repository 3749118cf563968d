"""What a grant is funded to do, as it stands today: the task, its files, the rules and the prices."""

import io
import tarfile

from grantry.api.city import City
from grantry.api.network import CityNetwork
from grantry.api.task import Files
from grantry.api.work import Environment
from grantry.controller.requirements import require_datasets, require_files
from grantry.controller.waiting import Blocked
from grantry.controller.world import World
from grantry.protocol.plans import Snapshot
from grantry.scoring.results import bad_paths
from grantry.store import bundles


def describe_work(
    world: World,
    namespace: str,
    city: City | None,
    task: str | None,
    environment: Environment | None,
    brief: str | None,
) -> Snapshot:
    """`with_files` completes it."""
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
