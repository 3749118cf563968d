import asyncio

import pytest

from grantry.controller.queue import Key, Queue, RetryError

KEY = Key("calls", "home", "thrift")
URGENT = Key("grants", "home", "swift")


@pytest.fixture
async def serving():
    tasks = []

    def serve(reconcile):
        queue = Queue([URGENT.kind])
        tasks.append(asyncio.create_task(queue.serve(reconcile, 4)))
        return queue

    yield serve
    for task in tasks:
        task.cancel()


async def test_changes_during_a_reconcile_cause_one_more_and_never_two_at_once(serving):
    steps, gate = asyncio.Queue(), asyncio.Event()

    async def reconcile(_):
        steps.put_nowait("began")
        await gate.wait()
        steps.put_nowait("ended")

    queue = serving(reconcile)
    queue.add(KEY)
    await steps.get()
    for _ in range(100):
        queue.add(KEY)
        await asyncio.sleep(0)
    gate.set()
    assert [await steps.get() for _ in range(3)] == ["ended", "began", "ended"]
    await asyncio.sleep(0.05)
    assert steps.empty()


async def test_a_failure_is_retried_and_the_earliest_wake_up_counts(serving):
    tries = asyncio.Queue()

    async def reconcile(key):
        tries.put_nowait(key)
        raise RetryError

    queue = serving(reconcile)
    for delay in (3600, 0, 7200):
        queue.add_after(KEY, delay)
    async with asyncio.timeout(30):
        assert [await tries.get() for _ in range(2)] == [KEY, KEY]


async def test_urgent_work_does_not_wait_for_workers_that_other_work_holds(serving):
    done = asyncio.Event()

    async def reconcile(key):
        if key != URGENT:
            await asyncio.Event().wait()
        done.set()

    queue = serving(reconcile)
    for number in range(100):
        queue.add(KEY._replace(name=str(number)))
    queue.add(URGENT)
    await asyncio.wait_for(done.wait(), 30)


async def test_bulk_work_waits_for_urgent_work_but_not_for_ever(serving, monkeypatch):
    steps = []

    async def reconcile(key):
        await asyncio.sleep(0.01 if key == URGENT else 3600)
        steps.append("urgent")

    queue = serving(reconcile)
    for key in (KEY, URGENT):
        queue.add(key)
    await queue.give_way()
    assert steps == ["urgent"]

    monkeypatch.setattr("grantry.controller.queue._LONGEST_GIVING_WAY", 0.01)
    queue = serving(reconcile)
    queue.add(URGENT._replace(name="endless"))
    await asyncio.wait_for(queue.give_way(), 30)
