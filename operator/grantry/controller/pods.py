"""Stops pods, and lets them go once they are billed."""

from grantry.api.city import City
from grantry.api.run import ResearchRun
from grantry.controller import older_database
from grantry.controller.queue import Key
from grantry.controller.world import World, now
from grantry.kube.client import PODS
from grantry.lifecycle.pods import INTERRUPTED, INTERRUPTED_DETAIL, PodView, Trouble
from grantry.manifests import names
from grantry.protocol.couriers import COURIER_STAGE
from grantry.protocol.json import Json
from grantry.store import runs


async def stop(world: World, pod: PodView, why: Trouble) -> None:
    """Lowers the deadline, which keeps the pod's timestamps and logs. A pod with no node is deleted."""
    if not pod.interruption:
        change: Json = {
            "metadata": {"annotations": {INTERRUPTED: why.cause, INTERRUPTED_DETAIL: why.message}},
            "spec": {"activeDeadlineSeconds": 1},
        }
        world.cache.pods.put(await world.kube.patch(PODS, pod.namespace, pod.name, change))
    if not pod.bound:
        await world.kube.delete(PODS, pod.namespace, pod.name)


def _run_pod(world: World, key: Key) -> PodView | None:
    """A courier is not a run's to pay for: the platform does."""
    pod = world.cache.pods.get(key.namespace, key.name)
    return pod if pod and pod.labels.get(names.STAGE) != COURIER_STAGE else None


def _city_of(world: World, pod: PodView) -> City | None:
    cities = world.cache.cities.under(pod.labels.get(names.HOME, ""))
    return next((each for each in cities if names.fitted(each.name) == pod.labels.get(names.CITY)), None)


async def brake(world: World, key: Key) -> None:
    """Stops the pods of a city that may spend nothing. It reads no database, and has workers of its own."""
    if not (pod := _run_pod(world, key)) or pod.terminal:
        return
    why = pod.interruption
    city = _city_of(world, pod)
    if not city or city.spec.suspend or city.spec.pool == 0:
        why = why or Trouble("Halted", "The city may spend nothing at present.")
    if why:
        await stop(world, pod, why)


async def reconcile(world: World, key: Key) -> None:
    if not (pod := _run_pod(world, key)):
        return
    metadata = pod.raw["metadata"]
    if pod.terminal and names.FINALIZER not in metadata.get("finalizers", []):
        return
    if payer := await runs.of_live_job(world.db, pod.namespace, pod.job):
        world.queue.add(Key(ResearchRun.plural, *payer))
        return
    if not pod.terminal:
        await stop(world, pod, Trouble("Halted", "No run pays for this pod."))
        if not pod.ending(0, now()):
            world.wake_at(key, pod.given_up_at(0))
            return
    if names.FINALIZER in metadata.get("finalizers", []):
        if city := _city_of(world, pod):
            await older_database.bill_unknown_pod(world, city, pod)
        world.cache.pods.put(await world.kube.release_pod(pod.namespace, pod.name, names.FINALIZER))
