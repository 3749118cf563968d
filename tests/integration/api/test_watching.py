"""The cache and the lease, against the real API server."""

import asyncio

import pytest
from kubernetes.aio import config

from grantry.kube import lease
from grantry.kube.cache import Table
from grantry.kube.client import CONFIG_MAPS, LEASES, Kube


@pytest.fixture
async def api(cluster):
    async with await config.new_client_from_config(str(cluster.kubeconfig)) as client:
        yield Kube(client)


@pytest.fixture
def table(namespace):
    return Table(CONFIG_MAPS, dict, labels=f"test={namespace}")


async def note(api, namespace, name):
    return await api.create(
        CONFIG_MAPS, {"metadata": {"name": name, "namespace": namespace, "labels": {"test": namespace}}}
    )


async def test_a_list_finds_the_deletion_that_a_watch_missed(api, table, namespace):
    for name in ("kept", "lost"):
        table.hear("ADDED", await note(api, namespace, name))
    await api.delete(CONFIG_MAPS, namespace, "lost")
    await table.relist(api)
    assert [each["metadata"]["name"] for each in table] == ["kept"]


async def test_a_slow_answer_neither_undoes_a_change_nor_revives_an_object(api, table, namespace):
    old = await note(api, namespace, "note")
    new = await api.patch(CONFIG_MAPS, namespace, "note", {"data": {"a": "b"}})
    table.hear("MODIFIED", new)
    table.put(old)
    assert table.get(namespace, "note")["data"] == {"a": "b"}
    table.hear("DELETED", new)
    table.put(new)
    assert table.get(namespace, "note") is None


async def test_a_watch_that_has_gone_silent_is_noticed(api, table, namespace):
    unheard = await note(api, namespace, "note")
    await table.relist(api)
    assert not table.deaf  # the event may still be on its way
    await table.relist(api)
    assert table.deaf
    table.hear("ADDED", unheard)
    await table.relist(api)
    assert not table.deaf


async def test_a_holder_that_loses_the_lease_stops_before_it_expires(api, namespace):
    async def hold():
        async with lease.Lease(api, namespace, "lock", "first").held():
            await api.patch(LEASES, namespace, "lock", {"spec": {"holderIdentity": "usurper"}})
            await asyncio.Event().wait()

    with pytest.RaisesGroup(lease.LeaseLostError):
        await asyncio.wait_for(hold(), lease.DURATION)
    assert (await api.get(LEASES, namespace, "lock"))["spec"]["holderIdentity"] == "usurper"
