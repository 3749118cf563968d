"""The addresses that run pods, which have no DNS, are given for the gateway and the proxy."""

import asyncio
import socket

from grantry.controller import pods
from grantry.controller.waiting import Blocked
from grantry.controller.world import World
from grantry.lifecycle.pods import Trouble
from grantry.protocol.doors import GATEWAY_HOST, PROXY_HOST


async def addresses(world: World) -> dict[str, str]:
    installation, found = world.settings.installation, {}
    for alias, service in (
        (GATEWAY_HOST, installation.gateway_service),
        (PROXY_HOST, installation.proxy_service),
    ):
        if service:
            host = f"{service}.{installation.namespace}.svc"
            try:
                answers = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
            except socket.gaierror as error:
                raise Blocked(
                    "ServiceNotFound", f"The address of {host} cannot be found: {error}.", retry=2
                ) from None
            found[alias] = str(answers[0][4][0])
    return found


async def replace_stranded_pods(world: World) -> None:
    """A reinstall moves the Services. A pod cannot follow them, and would sit out its time unheard."""
    if live := [pod for pod in world.cache.pods if not pod.terminal]:
        current = await addresses(world)
        for pod in live:
            if any(current.get(alias, address) != address for alias, address in pod.aliases.items()):
                await pods.stop(world, pod, Trouble("Halted", "The gateway or the proxy has a new address."))
