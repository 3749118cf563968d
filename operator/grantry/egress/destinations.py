"""Turns a host into the one address that the proxy may connect to."""

import asyncio
import socket

from grantry.api.settings import EgressSettings
from grantry.network.addresses import is_internal_name, is_public
from grantry.network.urls import is_address


class UnresolvedError(Exception):
    pass


async def _resolve(name: str) -> list[str]:
    """IPv4 first, which more clusters can route."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        raise UnresolvedError from error
    return [str(address[0]) for *_, address in sorted(found, key=lambda entry: entry[0] != socket.AF_INET)]


async def address_of(host: str, settings: EgressSettings) -> str | None:
    """None if the host is private. Call it only for hosts that the rules allow: a lookup leaks the name."""
    if host in settings.private_hosts:
        return (await _resolve(host))[0]
    if is_internal_name(host):
        return None
    # The last dot keeps the resolver from trying the cluster's own domains.
    addresses = [host] if is_address(host) else await _resolve(f"{host}.")
    return (
        addresses[0] if all(is_public(address, settings.cluster_networks) for address in addresses) else None
    )
