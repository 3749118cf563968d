"""A way out of the cluster to one server, for as long as it is asked for."""

import ipaddress
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from hack.cluster import kind, lifecycle, native
from hack.cluster.node.plan import UPLINK_HOSTS, UPLINK_IP
from hack.cluster.relay import start_relay
from hack.shell import HackError, exclusively

DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Server:
    host: str
    port: int

    @classmethod
    def at(cls, url: str) -> "Server":
        try:
            parts = urlsplit(url)
            if parts.hostname and parts.scheme in DEFAULT_PORTS:
                return cls(parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme])
        except ValueError:
            pass
        raise HackError(f"{url!r} is not an http or https URL.")

    @property
    def address(self) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
        try:
            return ipaddress.ip_address(self.host)
        except ValueError:
            return None

    @property
    def is_loopback(self) -> bool:
        return self.host == "localhost" or (self.address is not None and self.address.is_loopback)


@contextmanager
def _relayed(listening: AbstractContextManager[socket.socket], server: Server) -> Iterator[tuple[str, int]]:
    with listening as listener:
        start_relay(listener, (server.host, server.port))
        try:
            yield listener.getsockname()
        finally:
            listener.shutdown(socket.SHUT_RDWR)


@contextmanager
def _named(host: str) -> Iterator[None]:
    """Have the cluster's DNS answer with the relay's address."""
    line = f"{UPLINK_IP} {host}\n"
    with exclusively("uplink"):
        UPLINK_HOSTS.write_text(UPLINK_HOSTS.read_text() + line)
    try:
        yield
    finally:
        with exclusively("uplink"):
            UPLINK_HOSTS.write_text(UPLINK_HOSTS.read_text().replace(line, "", 1))


@contextmanager
def uplink(url: str) -> Iterator[str]:
    """Let pods reach the host and port of a URL, which may be on this machine's loopback.

    Yields the URL as pods must write it. The relay runs in this process and does not look inside TLS.
    """
    server = Server.at(url)
    if server.is_loopback:
        listening = (
            socket.create_server((kind.host_address(), 0))
            if lifecycle.uses_kind()
            else native.listen(UPLINK_IP, 0)
        )
        with _relayed(listening, server) as (address, port):
            yield urlsplit(url)._replace(netloc=f"{address}:{port}").geturl()
    elif lifecycle.uses_kind():  # its pods reach whatever this machine does
        yield url
    elif server.address:
        with _relayed(native.listen(server.host, server.port), server):
            yield url
    else:
        with _relayed(native.listen(UPLINK_IP, server.port), server), _named(server.host):
            yield url
