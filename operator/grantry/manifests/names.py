"""The one rule that shortens names, and the labels on everything that the operator makes."""

import hashlib

from grantry.api.resource import GROUP

CITY, CALL, LAB, GRANT, RUN = (f"{GROUP}/{kind}" for kind in ("city", "call", "lab", "grant", "run"))
HOME = f"{GROUP}/namespace"  # the namespace of the city, on objects outside it
STAGE = f"{GROUP}/stage"
HOURLY = f"{GROUP}/hourly"  # an annotation: a pod's price in micro-dollars, should the ledger lose it
MANAGED_BY = "app.kubernetes.io/managed-by"
MANAGER = "grantry"
FINALIZER = f"{GROUP}/billing"
NAMESPACE_PREFIX = "grantry-run-"

LABEL_LENGTH = 63
NAME_LENGTH = 253


def hashed(name: str, identity: str, length: int) -> str:
    """As much of `name` as fits, then a hash that tells it from others that begin alike."""
    suffix = hashlib.sha256(identity.encode()).hexdigest()[:10]
    return f"{name[: length - len(suffix) - 1].rstrip('-.')}-{suffix}"


def fitted(name: str, length: int = LABEL_LENGTH) -> str:
    return name if len(name) <= length else hashed(name, name, length)


def labels(names: dict[str, str | None]) -> dict[str, str]:
    return {MANAGED_BY: MANAGER} | {key: fitted(name) for key, name in names.items() if name}


def run_namespace(grant: str, salt: str) -> str:
    return hashed(NAMESPACE_PREFIX + grant.replace(".", "-"), salt, LABEL_LENGTH)


def claim_name(run_id: int) -> str:
    return f"workspace-{run_id}"


def job_name(run: str, run_id: int, stage: str, number: int) -> str:
    # Short enough that the pod's name keeps the hash before its own suffix.
    return hashed(f"{stage}-{number}-{run.replace('.', '-')}", f"{run_id}/{number}", LABEL_LENGTH - 6)
