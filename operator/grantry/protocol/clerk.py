"""How the plugin finds the clerk, and proves that its user has rights in a namespace."""

from grantry.api.resource import GROUP
from grantry.protocol.doors import token_digest

CLERK_PORT = 8080
ADDRESS_ANNOTATION = f"{GROUP}/clerk"  # NAMESPACE/SERVICE, on the definition of the Pass
PASS_HEADER = "Grantry-Pass"  # NAMESPACE/SECRET: the API server's proxy strips Authorization
PASS_SECONDS = 600
MAX_UPLOAD = 64 * 2**20


def pass_name(secret: str) -> str:
    """Whoever can list Passes still cannot use one."""
    return token_digest(secret).hex()
