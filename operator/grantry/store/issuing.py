"""Makes the tokens that the gateway and the proxy accept."""

import secrets

from grantry.protocol.doors import Scope, token_digest
from grantry.store.ledger import Reader


async def issue(
    db: Reader,
    scope: Scope,
    purse_id: int,
    model: str | None,
    run_id: int | None = None,
    attempt_id: int | None = None,
) -> str:
    token = f"grantry-{secrets.token_hex(24)}"
    await db.execute(
        """insert into tokens (digest, scope, purse_id, model, run_id, attempt_id)
           values ($1, $2, $3, $4, $5, $6)""",
        token_digest(token),
        scope,
        purse_id,
        model,
        run_id,
        attempt_id,
    )
    return token
