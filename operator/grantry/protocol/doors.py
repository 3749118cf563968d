"""How pods find the two doors out of a run, and what their tokens open."""

import hashlib
from datetime import timedelta
from typing import Literal

# Run pods have no DNS: these names are host aliases for the Services' cluster addresses.
GATEWAY_HOST = "gateway.grantry.internal"
PROXY_HOST = "proxy.grantry.internal"
GATEWAY_PORT = 8080
CANARY_PORT = 8081  # open to all ingress, so a pod that reaches it is not confined
PROXY_PORT = 3128
HEALTH_PORT = 9090  # /healthz and /metrics of each of Grantry's servers; closed to runs

GATEWAY_URL = f"http://{GATEWAY_HOST}:{GATEWAY_PORT}"
LONGEST_CALL = timedelta(hours=1)  # of a model

Scope = Literal[
    "deliberation",  # the controller, for investigators and judges: spends
    "sandbox",  # the model's commands and third-party agents: spends and fetches URLs
    "agent",  # the gate and the agent container: spends, reads the brief, appends to the record
    "grader",  # our containers in the grader's pod: read its inputs, post its output
    "inspector",  # spends, reads the record, posts the report
]


def token_digest(token: str) -> bytes:
    """Only digests are stored, so reading the database does not let anyone spend."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
