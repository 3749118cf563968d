"""Enters a run's result in the library, and has statuses follow what becomes of it there."""

from grantry.api.lab import Lab
from grantry.api.run import ResearchRun, RunStatus
from grantry.controller.queue import Key
from grantry.controller.world import World
from grantry.money.accounts import Account
from grantry.store import library, publishing


async def enter(
    world: World, run: ResearchRun, account: Account, cleared: bool | None, status: RunStatus
) -> None:
    """For a run that has ended. Fills in what `status` says of the library."""
    if not await publishing.is_decided(world.db, account.id, cleared):
        grant = world.cache.grants.get(run.namespace, run.spec.grant)
        city = world.cache.cities.get(run.namespace, grant.spec.city) if grant else None
        at_once = city is not None and city.spec.conferences.every is None
        await publishing.decide(world.db, account.id, cleared, at_once=at_once)
    entry = await library.entry_of(world.db, account.city_id, account.id)
    status.cleared = bool(cleared)
    if entry and (paper := status.paper):
        paper.name, paper.verification = entry.name, entry.verification
        if cleared:
            paper.published, paper.standing = entry.published_at is not None, entry.standing


async def follow_changes(world: World) -> None:
    for namespace, run, lab in await publishing.take_changes(world.db):
        world.queue.add(Key(ResearchRun.plural, namespace, run))
        if lab:
            world.queue.add(Key(Lab.plural, namespace, lab))
