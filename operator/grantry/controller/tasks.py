"""The ResearchTask reconciler: checks that everything the task names exists."""

from grantry.api.task import TaskStatus
from grantry.controller.queue import Key
from grantry.controller.reporting import Blocked, explain, report
from grantry.controller.requirements import describe_work, require_files
from grantry.controller.world import World
from grantry.lifecycle.conditions import Readiness


async def reconcile(world: World, key: Key) -> None:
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
