import csv
import io
from decimal import Decimal

import pytest

from grantry.store import cities, ledger
from tests.support.city import city

TITLE = "=HYPERLINK(1) [bold]x[/] \x1b[2J;=2"


@pytest.fixture
async def books(pool, plugin):
    plugin.given(city())
    for namespace in ("team-b", "team-a"):
        account = await cities.find_or_open(pool, namespace, "harbour")
        async with ledger.locked(pool, account.id) as db:
            await ledger.write_limit(db, account.id, 100_000_000)
            call = await ledger.open_account(db, account.id, "call", "thrift", 10_000_000)
            grant = await ledger.open_with_purses(db, call, "grant", "swift", {"compute": 2_000_000})
            purse = (await ledger.purses(db, grant))["compute"]
            for number in range(7):
                await ledger.charge(db, purse.id, "compute", 100_001, f"{namespace}/{number}")
            await db.execute("insert into calls (account_id, uid, seed) values ($1, '', '')", call)
            await db.execute(
                """insert into proposals (call_id, name, lab, investigator, answer, published, grant_id)
                   values ($1, 'swift', 'training', 'swift', $2, true, $3)""",
                *(call, {"title": TITLE}, grant),
            )
    return purse


async def test_the_statement_balances_at_any_depth(plugin, books):
    whole, top = await plugin("ledger"), await plugin("ledger", "harbour", "--depth=0")
    assert "      compute" in whole and "thrift" not in top
    for text in (whole, top):
        assert "pool $100.00 = available $90.00 + reserved $9.299993 + spent $0.700007" in text
        assert "balances to the micro-dollar" in text
    assert (await plugin.json("ledger"))["charges"] == {"compute": 0.700007}


async def test_a_ledger_that_does_not_balance_fails(plugin, pool, books):
    await pool.execute("update accounts set spent = spent + 1 where id = $1", books.id)
    result = await plugin.attempt("ledger")
    assert result.exit_code == 1
    assert "differs from the journal" in result.stderr and "balances" not in result.stdout


@pytest.mark.parametrize("page", [1, 3, 5000])
async def test_the_csv_has_each_entry_once_and_no_formula(plugin, books, monkeypatch, page):
    monkeypatch.setattr("grantry.store.statements.JOURNAL_PAGE", page)
    rows = list(csv.DictReader(io.StringIO(await plugin("-o", "csv", "ledger"))))
    assert len({row["entry"] for row in rows}) == len(rows) == 12
    charges = [row for row in rows if row["kind"] != "limit"]
    assert sum(Decimal(row["dollars"]) for row in charges) == Decimal("0.700007")
    assert {row["title"] for row in charges} == {"'=HYPERLINK(1) [bold]x[/] \\x1b[2J;=2"}


async def test_an_unknown_city_prints_nothing_but_the_cause(plugin, books):
    result = await plugin.attempt("ledger", "harbor", "-o", "csv")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "no city harbor in the namespace team-a" in result.stderr


@pytest.mark.parametrize(
    "verb", ["ledger", "measures", "papers --city", "conference list --city", "report -ojson"]
)
async def test_a_city_can_be_named_as_kubectl_prints_it(plugin, books, verb):
    await plugin(*verb.split(), "city.grantry.dev/harbour")
