"""Balances, derived from limits and what the purses have spent."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Kind = Literal["city", "call", "grant", "run", "errand", "purse"]
State = Literal["Open", "Stopping", "Suspended", "Closed"]


@dataclass(frozen=True)
class Account:
    id: int
    path: list[int]
    kind: Kind
    name: str
    state: State
    limit: int
    spent: int  # by every purse at or below it
    held: int  # likewise, for model calls in flight
    opened_at: datetime
    closed_at: datetime | None = None
    forgotten: bool = False  # the ledger may lack some of its spending, so it funds and starts nothing

    @property
    def city_id(self) -> int:
        return self.path[0]

    @property
    def parent_id(self) -> int:
        return self.path[-2]

    @property
    def used(self) -> int:
        return self.spent + self.held

    @property
    def unused(self) -> int:
        return max(self.limit - self.used, 0)

    @property
    def claim(self) -> int:
        """What the account takes out of its parent's limit."""
        return self.used + (self.unused if self.state in ("Open", "Stopping") else 0)

    @property
    def reserved(self) -> int:
        return self.claim - self.spent


def available(limit: int, children: Iterable[Account]) -> int:
    return limit - sum(child.claim for child in children)


@dataclass(frozen=True)
class Balance:
    """An account and its children, at one moment. Those that are closed may be left out."""

    account: Account
    children: list[Account]  # oldest first

    @property
    def room(self) -> int:
        """For the children that are listed: the limit, less what the others have spent."""
        return self.account.limit - self.account.spent + sum(child.spent for child in self.children)

    @property
    def available(self) -> int:
        return available(self.room, self.children)

    @property
    def reserved(self) -> int:
        return sum(child.reserved for child in self.children)
