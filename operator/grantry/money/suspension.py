"""Which of a city's commitments its pool can carry."""

from collections.abc import Container, Iterable, Sequence

from grantry.money.accounts import Account, State


def next_states(
    pool: int, accounts: Sequence[Account], allowed: Container[int], busy: Container[int]
) -> dict[int, State]:
    """The changes of state for a city's calls, direct grants and errands, which come oldest first.

    Only the `allowed` may run at all. The `busy` still have pods, so their credit cannot be released.
    """
    accounts = sorted(accounts, key=lambda account: account.kind == "errand")  # they yield to all the rest
    states: dict[int, State] = {}
    room = pool - sum(account.used for account in accounts)

    running = [account for account in accounts if account.state == "Open" and account.id in allowed]
    room -= sum(account.unused for account in running)
    while running and room < 0:
        room += running.pop().unused

    kept = {account.id for account in running}
    stopped = [account for account in accounts if account.state != "Closed" and account.id not in kept]
    for account in stopped:
        # One that is still Open may start a pod or take a hold until this change commits.
        lingering = account.state == "Open" or account.id in busy or account.held > 0
        states[account.id] = "Stopping" if lingering else "Suspended"
        room -= account.unused if lingering else 0

    for account in stopped:
        if account.id not in allowed:
            continue
        room -= account.unused if states[account.id] == "Suspended" else 0
        if room < 0:
            break  # nothing overtakes an older commitment
        states[account.id] = "Open"

    return {account.id: states[account.id] for account in stopped if states[account.id] != account.state}


def room_after(room: int, earlier_requests: Iterable[int]) -> int:
    """What is left for a request once each that has waited longer, and fits, has had its turn."""
    for request in earlier_requests:
        room -= request if request <= room else 0
    return room


def pool_under_cap(pool: int, cap: int, taken: Iterable[int]) -> int:
    """A namespace's `maxPool` goes to its cities oldest first.

    `taken` has the pool of each older city, and the spending of each newer or deleted one.
    """
    return min(pool, max(cap - sum(taken), 0))
