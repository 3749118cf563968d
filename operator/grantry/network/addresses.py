"""Which destinations count as the public internet."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from grantry.network.urls import is_address

_INTERNAL_DOMAINS = (".local", ".localhost", ".internal", ".svc")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_CARRYING_IPV4 = (IPv6Network("::ffff:0:0/96"), IPv6Network("64:ff9b::/96"))
_AZURE_HOST = IPv4Address("168.63.129.16")  # a node's own platform services, at a public address


def is_internal_name(host: str) -> bool:
    """Such a name is refused without being looked up."""
    return not is_address(host) and ("." not in host or host.endswith(_INTERNAL_DOMAINS))


def is_public(text: str, cluster_networks: Iterable[IPv4Network | IPv6Network] = ()) -> bool:
    address = ip_address(text)
    if any(address in network for network in _CARRYING_IPV4):
        address = IPv4Address(address.packed[-4:])
    if isinstance(address, IPv6Address) and (address not in _GLOBAL_UNICAST or address.sixtofour):
        return False
    if address.is_multicast or address == _AZURE_HOST:
        return False
    return address.is_global and not any(address in network for network in cluster_networks)
