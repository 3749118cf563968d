"""The little of the Kubernetes API that the node's add-ons need."""

import asyncio
import base64
import json
import logging
import ssl
from collections.abc import Callable
from typing import Any

import aiohttp
import yaml

from hack.cluster.node.plan import ADMIN_KUBECONFIG, API_PORT, CONFIG, NODE_IP

Object = dict[str, Any]


def connect() -> aiohttp.ClientSession:
    user = yaml.safe_load(ADMIN_KUBECONFIG.read_text())["users"][0]["user"]
    identity = CONFIG / "pki/admin.pem"
    identity.write_bytes(b"".join(base64.b64decode(user[f"client-{x}-data"]) for x in ("certificate", "key")))
    tls = ssl.create_default_context(cafile=CONFIG / "pki/ca.crt")
    tls.load_cert_chain(identity)
    return aiohttp.ClientSession(
        f"https://{NODE_IP}:{API_PORT}",
        connector=aiohttp.TCPConnector(ssl=tls),
        timeout=aiohttp.ClientTimeout(total=None),
        raise_for_status=True,
        read_bufsize=2**22,  # a watch event is one line
    )


class Mirror:
    """A copy of one collection, by UID, that a watch keeps current."""

    def __init__(self, api: aiohttp.ClientSession, path: str, changed: Callable[[], None]) -> None:
        self._api, self._path, self._changed = api, path, changed
        self.objects: dict[str, Object] = {}
        self.listed = False

    async def follow(self) -> None:
        while True:
            try:
                await self._watch(await self._list())
            except aiohttp.ClientError as error:
                logging.warning("watching %s: %s", self._path, error)
                await asyncio.sleep(1)

    async def _list(self) -> str:
        async with self._api.get(self._path) as response:
            listing = await response.json()
        self.objects = {item["metadata"]["uid"]: item for item in listing["items"]}
        self.listed = True
        self._changed()
        return str(listing["metadata"]["resourceVersion"])

    async def _watch(self, version: str) -> None:
        async with self._api.get(self._path, params={"watch": "1", "resourceVersion": version}) as response:
            async for line in response.content:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    return
                uid = event["object"]["metadata"]["uid"]
                if event["type"] == "DELETED":
                    self.objects.pop(uid, None)
                else:
                    self.objects[uid] = event["object"]
                self._changed()
