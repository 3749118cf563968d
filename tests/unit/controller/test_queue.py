import asyncio

import pytest

from grantry.controller.queue import Key, Queue, RetryError

KEY = Key("calls", "home", "thrift")


@pytest.fixture
async def serving():
    tasks = []

    def serve(reconcile):
        queue = Queue()
        tasks.append(asyncio.create_task(queue.serve(reconcile, 4)))
        return queue

    yield serve
    tasks[0].cancel()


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
