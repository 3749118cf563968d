"""What the proxy says in place of a server. No answer quotes a rule: the block list names withheld work."""

from mitmproxy import http

from grantry.egress.limits import MAX_CONNECTIONS
from grantry.network.policy import Reason

_EXPLANATIONS = {
    Reason.NO_ACCESS: "this run has no network access",
    Reason.NOT_LISTED: "the URL is not among those open to this run",
    Reason.BLOCKED: "the URL is closed to this run",
    Reason.IP_LITERAL: "ask for the host by its name, not its address",
    Reason.PRIVATE_ADDRESS: "the host is not on the public internet",
    Reason.NAMES_DISAGREE: "the host must be the same in CONNECT, the TLS server name and the Host header",
    Reason.MALFORMED: "the URL is malformed",
}


def _answer(status: int, text: str, headers: dict[str, str] | None = None) -> http.Response:
    return http.Response.make(status, f"{text}\n", {"Content-Type": "text/plain"} | (headers or {}))


def refused(reason: Reason, detail: str = "") -> http.Response:
    explanation = f"{_EXPLANATIONS[reason]}: {detail}" if detail else _EXPLANATIONS[reason]
    return _answer(403, f"Grantry refused this request, and recorded it: {explanation}.")


def token_needed() -> http.Response:
    """git sends its credentials only once it has had this answer."""
    challenge = {"Proxy-Authenticate": 'Basic realm="Grantry"'}
    return _answer(
        407, "Grantry's proxy needs the token of a running sandbox, as in $HTTPS_PROXY.", challenge
    )


def too_many_connections() -> http.Response:
    text = f"Grantry's proxy serves {MAX_CONNECTIONS} connections of a run at once. Close some first."
    return _answer(429, text, {"Retry-After": "1", "Connection": "close"})


def unresolved() -> http.Response:
    return _answer(502, "Grantry's proxy could not find the host's address.")


def unavailable() -> http.Response:
    return _answer(503, "Grantry's proxy cannot check this request now. Try again.", {"Retry-After": "2"})
