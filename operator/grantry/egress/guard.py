"""The mitmproxy addon that decides each request.

mitmproxy carries on when a hook raises. So each hook here first sets the answer to "no",
and withdraws it only as its last step.
"""

import collections
import logging
from asyncio import Semaphore
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from mitmproxy import connection, http, tls
from mitmproxy.addons.proxyauth import parse_http_basic_auth
from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.net.http.http1 import assemble_response
from mitmproxy.net.http.url import parse_authority
from mitmproxy.net.tls import starts_like_tls_record
from mitmproxy.proxy import layer, layers, server_hooks
from mitmproxy.proxy.layers.http import HTTPMode
from prometheus_client import Counter

from grantry.api.settings import EgressSettings
from grantry.egress import answers
from grantry.egress.destinations import UnresolvedError, address_of
from grantry.egress.limits import MAX_DECISIONS, MAX_REFUSED_BODY, ConnectionLimits, Holder, MeteredReader
from grantry.egress.policies import Policies
from grantry.egress.signing import Signer
from grantry.network.policy import Policy, Reason
from grantry.network.urls import MalformedUrlError, host_name, requested, site_of
from grantry.protocol.doors import token_digest
from grantry.store import refusals
from grantry.store.database import UNAVAILABLE, Pool

log = logging.getLogger(__name__)

DECISIONS = Counter("grantry_egress_requests", "Requests and tunnels, by what was decided.", ["decision"])
for decision in ("Allowed", *Reason):  # from zero, so that rate() sees the first
    DECISIONS.labels(decision)

type Decision = tuple[str, http.Response | None]  # its label, and the answer unless the request may pass


class RefusedError(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


@dataclass
class Session:
    """One client connection."""

    limits: ConnectionLimits
    tunnel_digest: bytes | None = None  # requests inside a CONNECT carry no token of their own
    opaque_host: str | None = None  # set if its TLS may pass unread
    unread: bool = False  # whether it does
    addresses: dict[str, str] = field(default_factory=dict)  # of the hosts that it may be connected to
    dialling: tuple[str, int] | None = None


def _digest(request: http.Request) -> bytes | None:
    try:
        return token_digest(parse_http_basic_auth(request.headers.get("proxy-authorization", ""))[2])
    except ValueError:
        return None


def _names_agree(host: str, flow: http.HTTPFlow) -> bool:
    request = flow.request
    authorities = [request.headers.get("host", ""), *filter(None, [request.authority])]
    try:
        names = [parse_authority(authority, check=True)[0] for authority in authorities]
        return all(host_name(name) == host for name in [*names, flow.client_conn.sni or host])
    except ValueError:
        return False


def _may_be_large(request: http.Request) -> bool:
    length = request.headers.get("content-length", "0")
    return "transfer-encoding" in request.headers or int(length) > MAX_REFUSED_BODY


def _close_if_cluttered(limits: ConnectionLimits, response: http.Response) -> None:
    if limits.is_cluttered():
        response.headers["connection"] = "close"


class Guard:
    def __init__(self, pool: Pool, settings: EgressSettings, signer: Signer, server: Proxyserver) -> None:
        self._pool, self._settings, self._signer, self._server = pool, settings, signer, server
        self._counts = collections.Counter[Holder]()
        self._turns: WeakValueDictionary[Holder | None, Semaphore] = WeakValueDictionary()
        self._policies = Policies(pool)
        self.sessions: dict[str, Session] = {}

    def client_connected(self, client: connection.Client) -> None:
        client.error = "not admitted"
        limits = ConnectionLimits(self._server.connections[client.id], self._counts)
        self.sessions[client.id] = Session(limits)
        if limits.count_against(client.peername[0]):
            client.error = None
        else:
            DECISIONS.labels("TooManyConnections").inc()
            limits.client.writer.write(assemble_response(answers.too_many_connections()))

    async def client_disconnected(self, client: connection.Client) -> None:
        await self.sessions[client.id].limits.close()
        del self.sessions[client.id]

    def next_layer(self, next_layer: layer.NextLayer) -> None:
        """HTTP, or HTTP inside TLS inside CONNECT. mitmproxy's own choice would also serve DNS."""
        context = next_layer.context
        limits = self.sessions[context.client.id].limits
        if context.server.address is None:
            next_layer.layer = limits.http = layers.HttpLayer(context, HTTPMode.regular)
        elif not context.client.tls and starts_like_tls_record(next_layer.data_client()):
            next_layer.layer = server_side = layers.ServerTLSLayer(context)
            server_side.child_layer = layers.ClientTLSLayer(context)
        else:
            next_layer.layer = limits.http = layers.HttpLayer(context, HTTPMode.transparent)

    async def http_connect(self, flow: http.HTTPFlow) -> None:
        flow.response = answers.unavailable()
        limits = self._limits(flow)
        flow.response = await self._decide(flow)
        if flow.response is None:
            limits.client.passed()
        else:
            limits.refused_tunnels += 1
            _close_if_cluttered(limits, flow.response)

    def tls_clienthello(self, hello: tls.ClientHelloData) -> None:
        """A hello for another name is intercepted too, so that its requests are refused and recorded."""
        session = self.sessions[hello.context.client.id]
        session.unread = (hello.client_hello.sni or "").lower() == session.opaque_host
        hello.ignore_connection = session.unread

    async def requestheaders(self, flow: http.HTTPFlow) -> None:
        flow.response = answers.unavailable()
        if flow.error:  # mitmproxy found it invalid, and answers by itself
            return
        limits = self._limits(flow)
        if limits.is_far_ahead():
            flow.kill()
            return
        limits.client.awaits_server = True
        flow.response = await self._decide(flow)
        if flow.response is None:
            flow.request.stream = limits.client.passed
        elif _may_be_large(flow.request):
            flow.kill()  # mitmproxy would gather the whole body in memory before it answered

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        assert flow.response
        if flow.metadata.get("signed"):
            flow.response.headers.pop("set-cookie", None)  # it could be a session of the admin's
        if flow.client_conn.id not in self.sessions:
            return
        limits = self._limits(flow)
        flow.response.stream = limits.passed_to_client
        limits.passed_to_client()
        limits.client.passed()
        limits.client.awaits_server = False
        _close_if_cluttered(limits, flow.response)

    def server_connect(self, data: server_hooks.ServerConnectionHookData) -> None:
        """Connects to the address that was checked, and not to what a second lookup might say."""
        data.server.error = "no request was allowed to this host"
        session = self.sessions[data.client.id]
        assert data.server.address
        session.dialling = host, port = data.server.address
        data.server.address = (session.addresses[host_name(host)], port)
        data.server.error = None

    def server_connected(self, data: server_hooks.ServerConnectionHookData) -> None:
        session = self.sessions[data.client.id]
        session.limits.servers.append(MeteredReader(session.limits.handler.transports[data.server]))
        if session.unread:
            session.limits.stop_metering()
        # mitmproxy reuses a connection by this name, but guards the attribute once it is open.
        vars(data.server)["address"] = session.dialling

    def _limits(self, flow: http.HTTPFlow) -> ConnectionLimits:
        return self.sessions[flow.client_conn.id].limits

    async def _decide(self, flow: http.HTTPFlow) -> http.Response | None:
        """None lets the request through."""
        try:
            async with self._limits(flow).deciding:
                decision, answer = await self._judge(flow)
        except UnresolvedError:
            decision, answer = "Unresolved", answers.unresolved()
        except Exception as error:
            log.error("Cannot decide a request: %r", error, exc_info=not isinstance(error, UNAVAILABLE))
            decision, answer = "Unavailable", answers.unavailable()
        DECISIONS.labels(decision).inc()
        return answer

    async def _judge(self, flow: http.HTTPFlow) -> Decision:
        request, session = flow.request, self.sessions[flow.client_conn.id]
        digest = session.tunnel_digest or _digest(request)
        request.headers.pop("proxy-authorization", None)
        async with self._turn(session):
            policy = await self._policies.of(digest) if digest else None
        if digest is None or policy is None:
            return "NoToken", answers.token_needed()
        if not session.limits.count_against(digest):
            return "TooManyConnections", answers.too_many_connections()
        async with self._turn(session):
            return await self._apply(policy, flow, digest)

    def _turn(self, session: Session) -> Semaphore:
        return self._turns.setdefault(session.limits.holder, Semaphore(MAX_DECISIONS))

    async def _apply(self, policy: Policy, flow: http.HTTPFlow, digest: bytes) -> Decision:
        request, session = flow.request, self.sessions[flow.client_conn.id]
        try:
            if request.method == "CONNECT":
                await self._admit_tunnel(request, session, policy)
                session.tunnel_digest = digest
            else:
                await self._admit_request(flow, session, policy)
            return "Allowed", None
        except RefusedError as refused:
            reason, detail = refused.reason, ""
        except MalformedUrlError as error:
            reason, detail = Reason.MALFORMED, str(error)
        await refusals.record(self._pool, digest, reason, request.url)
        return reason, answers.refused(reason, detail)

    async def _admit_tunnel(self, request: http.Request, session: Session, policy: Policy) -> None:
        host = host_name(request.host)
        if reason := policy.site_refusal(site_of(host)):
            raise RefusedError(reason)
        await self._locate(host, session)
        # Runs trust the public authorities and ours, but not the admin's.
        privately_signed = self._settings.extra_ca_secret and host in self._settings.private_hosts
        if not (policy.needs_requests(site_of(host)) or self._signer.serves(host) or privately_signed):
            session.opaque_host = host

    async def _admit_request(self, flow: http.HTTPFlow, session: Session, policy: Policy) -> None:
        host = host_name(flow.request.host)
        if reason := policy.refusal(requested(host, flow.request.path)):
            raise RefusedError(reason)
        if not _names_agree(host, flow):
            raise RefusedError(Reason.NAMES_DISAGREE)
        await self._locate(host, session)
        flow.metadata["signed"] = self._signer.sign(host, flow.request)

    async def _locate(self, host: str, session: Session) -> None:
        if host not in session.addresses:
            address = await address_of(host, self._settings)
            if address is None:
                raise RefusedError(Reason.PRIVATE_ADDRESS)
            session.addresses = {host: address}  # HTTP/1 has one request under way at a time
