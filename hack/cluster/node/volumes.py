"""Keep empty local volumes waiting, since one made after its claim binds late, and destroy released ones."""

import asyncio
import logging
import shutil
import uuid
from pathlib import Path

import aiohttp

from hack.cluster.node.api import Mirror, Object
from hack.cluster.node.plan import NODE_NAME

FOLDERS = Path("/var/lib/volumes")
VOLUMES = "/api/v1/persistentvolumes"
LABEL = "node.local/spare-volume"
# How many to keep ready, by access modes. ReadWriteOncePod cannot be offered together with another.
SPARES = {("ReadWriteOnce", "ReadWriteMany", "ReadOnlyMany"): 32, ("ReadWriteOncePod",): 16}


def manifest(name: str, modes: tuple[str, ...]) -> Object:
    on_this_node = {"key": "kubernetes.io/hostname", "operator": "In", "values": [NODE_NAME]}
    return {
        "metadata": {"name": name, "labels": {LABEL: "true"}},
        "spec": {
            "storageClassName": "local",
            "accessModes": modes,
            "capacity": {"storage": "1Ti"},  # nominal: a volume is a folder
            "local": {"path": str(FOLDERS / name)},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_this_node]}]}},
        },
    }


async def restock(api: aiohttp.ClientSession) -> None:
    # Read afresh: a watch's copy may not yet show the volumes that the last round made.
    async with api.get(VOLUMES, params={"labelSelector": LABEL}) as response:
        volumes = (await response.json())["items"]
    unclaimed = [
        tuple(volume["spec"]["accessModes"]) for volume in volumes if "claimRef" not in volume["spec"]
    ]
    for modes, wanted in SPARES.items():
        for _ in range(wanted - unclaimed.count(modes)):
            name = f"local-{uuid.uuid4().hex[:12]}"
            (FOLDERS / name).mkdir(parents=True)
            (await api.post(VOLUMES, json=manifest(name, modes))).release()
    for volume in volumes:
        if volume["status"]["phase"] == "Released" and "deletionTimestamp" not in volume["metadata"]:
            name = volume["metadata"]["name"]
            await asyncio.to_thread(shutil.rmtree, FOLDERS / name, ignore_errors=True)
            (await api.delete(f"{VOLUMES}/{name}")).release()


async def keep_stocked(api: aiohttp.ClientSession) -> None:
    changed = asyncio.Event()

    async def on_change() -> None:
        while await changed.wait():
            changed.clear()
            try:
                await restock(api)
            except aiohttp.ClientError as error:
                logging.warning("restocking volumes: %s", error)
                changed.set()
            await asyncio.sleep(0.3)

    await asyncio.gather(Mirror(api, VOLUMES, changed.set).follow(), on_change())
