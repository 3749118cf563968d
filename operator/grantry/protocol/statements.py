"""A city's ledger, as the clerk gives it. Amounts are micro-dollars."""

from datetime import datetime

from pydantic import Field

from grantry.api.fields import Model
from grantry.money.accounts import Kind, State

STATEMENT_PATH = "/cities/{city}/statement"
JOURNAL_PATH = "/cities/{city}/journal"


class AccountLine(Model):
    depth: int
    kind: Kind
    name: str
    state: State
    limit: int
    reserved: int
    spent: int


class StatementQuery(Model):
    depth: int = Field(9, ge=0, le=9)


class Statement(Model):
    pool: int
    available: int
    reserved: int
    spent: int
    charges: dict[str, int]
    """The journal's sum for each kind of charge."""
    faults: list[str]
    accounts: list[AccountLine]
    """Each after its parent."""


class JournalQuery(Model):
    """Entries come by account, and within one by time. A page follows the entry that this names."""

    account: int = Field(0, ge=0, lt=2**63)
    entry: int = Field(0, ge=0, lt=2**63)


class JournalEntry(Model):
    id: int
    account: int
    at: datetime
    kind: str
    amount: int
    call: str | None = None
    grant: str | None = None
    run: str | None = None
    errand: str | None = None
    purse: str | None = None
    lab: str | None = None
    title: str | None = None
    """Of the proposal that the grant funds."""
    detail: str | None = None
