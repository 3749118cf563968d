"""Keep empty local volumes waiting, since one made after its claim binds late, and destroy released ones."""

import asyncio
import logging
import shutil
import uuid
from pathlib import Path

import aiohttp

from hack.cluster.node.api import Mirror, Object
from hack.cluster.node.plan import NODE_NAME
from hack.shell import run

FOLDERS = Path("/var/lib/volumes")
VOLUMES = "/api/v1/persistentvolumes"
LABEL = "node.local/spare-volume"
LARGE = "1Ti"  # nominal: such a volume is a folder
SMALL = "16Mi"  # a tmpfs, which can really be filled. A claim gets the smallest volume that fits
# How many to keep ready, by size and access modes. ReadWriteOncePod cannot be offered together with another.
SPARES = {
    (LARGE, "ReadWriteOnce", "ReadWriteMany", "ReadOnlyMany"): 32,
    (LARGE, "ReadWriteOncePod"): 16,
    (SMALL, "ReadWriteOnce"): 8,
}


def manifest(name: str, size: str, modes: list[str]) -> Object:
    on_this_node = {"key": "kubernetes.io/hostname", "operator": "In", "values": [NODE_NAME]}
    return {
        "metadata": {"name": name, "labels": {LABEL: "true"}},
        "spec": {
            "storageClassName": "local",
            "accessModes": modes,
            "capacity": {"storage": size},
            "local": {"path": str(FOLDERS / name)},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_this_node]}]}},
        },
    }


async def restock(api: aiohttp.ClientSession) -> None:
    # Read afresh: a watch's copy may not yet show the volumes that the last round made.
    async with api.get(VOLUMES, params={"labelSelector": LABEL}) as response:
        volumes = (await response.json())["items"]
    specs = (volume["spec"] for volume in volumes if "claimRef" not in volume["spec"])
    unclaimed = [(spec["capacity"]["storage"], *spec["accessModes"]) for spec in specs]
    for (size, *modes), wanted in SPARES.items():
        for _ in range(wanted - unclaimed.count((size, *modes))):
            name = f"local-{uuid.uuid4().hex[:12]}"
            (FOLDERS / name).mkdir(parents=True)
            if size == SMALL:
                options = f"size={size.removesuffix('i')},mode=755"
                await asyncio.to_thread(run, "mount", "-t", "tmpfs", "-o", options, "tmpfs", FOLDERS / name)
            (await api.post(VOLUMES, json=manifest(name, size, modes))).release()
    for volume in volumes:
        if volume["status"]["phase"] == "Released" and "deletionTimestamp" not in volume["metadata"]:
            name = volume["metadata"]["name"]
            if (FOLDERS / name).is_mount():
                await asyncio.to_thread(run, "umount", "--lazy", FOLDERS / name)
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
