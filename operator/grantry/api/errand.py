"""Model work that the pool pays for outside any call's budget."""

from grantry.api.fields import Model


class ErrandStatus(Model):
    reason: str
    """How it stands, or what it waits for."""
    message: str
    """The same, for a person."""
    spent: float = 0
    """Dollars that it has cost the pool. They are no part of a call's budget."""
