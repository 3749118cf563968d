"""The ResearchTask reconciler: checks that everything the task names exists."""

from functools import partial

from grantry.api.task import TaskStatus
from grantry.controller.queue import Key
from grantry.controller.reporting import report
from grantry.controller.requirements import require_files
from grantry.controller.snapshots import describe_work
from grantry.controller.waiting import Blocked, explain
from grantry.controller.world import World
from grantry.lifecycle.conditions import Readiness
from grantry.store import bundles


def _named_bundles(world: World, namespace: str) -> list[str]:
    specs = (task.spec for task in world.cache.tasks if task.namespace == namespace)
    return [each.bundle for spec in specs for each in (spec.files, spec.grader.files) if each and each.bundle]


async def reconcile(world: World, key: Key) -> None:
    await bundles.tidy(world.db, key.namespace, partial(_named_bundles, world, key.namespace))
    if not (task := world.cache.tasks.get(key.namespace, key.name)):
        return
    try:
        describe_work(world, key.namespace, None, task.name, None, None)
        for files in (task.spec.files, task.spec.grader.files):
            await require_files(world, key.namespace, files)
    except Blocked as blocked:
        await report(world, task, TaskStatus(), explain(world, task, blocked))
        return
    await report(
        world, task, TaskStatus(phase="Ready"), Readiness("Ready", "Ready", "Grants can use this task.")
    )
