"""Sends a courier to a finished run's volume for as long as the run's label asks for one."""

from datetime import timedelta

from grantry.api.grant import Grant
from grantry.api.run import ResearchRun
from grantry.controller import grant_namespace
from grantry.controller.attempts import Site
from grantry.controller.queue import Key
from grantry.controller.world import key_of, now
from grantry.kube.client import JOBS, POLICIES
from grantry.manifests import couriers as manifests
from grantry.manifests.namespaces import OUR_DEMAND
from grantry.manifests.resources import grant_labels
from grantry.protocol.couriers import COURIER_SECONDS, REQUEST_LABEL, Courier
from grantry.store import couriers


async def _look(site: Site, run: ResearchRun, request: str) -> Courier:
    """Makes the Job, or sees how its pod is doing."""
    world, home, run_id = site.world, site.funded.namespace, site.account.id
    grant = world.cache.grants.get(run.namespace, run.spec.grant)
    if not grant or not await site.has_volume(run_id):
        return Courier(request=request, problem="Its volume is gone, or was never made.")
    if pod := next(iter(world.cache.pods.under(home, manifests.job_name(run_id, request))), None):
        problem = "Its pod has ended." if pod.terminal else pod.missing_image and pod.missing_image.message
        return Courier(request=request, address=pod.address, problem=problem)
    if grant_namespace.has_room(world, home, OUR_DEMAND):
        await world.kube.create(POLICIES, manifests.policy(home, grant_labels(grant), world.settings))
        labels, agent = grant_labels(grant, run.name), site.facts.plan.pods["agent"]
        await world.kube.create(JOBS, manifests.job(run_id, request, home, labels, agent, world.settings))
    return Courier(request=request)


async def follow(site: Site, run: ResearchRun) -> None:
    world, run_id, request = site.world, site.account.id, run.metadata.labels.get(REQUEST_LABEL)
    before = courier = await couriers.find(world.db, run_id)
    if courier and courier.request != request:
        await world.kube.delete(JOBS, site.funded.namespace, manifests.job_name(run_id, courier.request))
        await couriers.forget(world.db, run_id)
        courier = None
    if request and not (courier and courier.problem):
        courier = await _look(site, run, request)
        ends = await couriers.save(world.db, run_id, courier) + timedelta(seconds=COURIER_SECONDS)
        if now() >= ends:
            courier.problem = "Its hour is up."
            await world.kube.delete(JOBS, site.funded.namespace, manifests.job_name(run_id, request))
            await couriers.save(world.db, run_id, courier)
        elif not courier.problem:
            world.wake_at(key_of(run), ends if courier.address else now() + timedelta(seconds=1))
    if courier != before:
        world.queue.add(Key(Grant.plural, run.namespace, run.spec.grant))  # which sizes the quota
