import asyncio

from fileserver.read_through import BURST, READS_PER_SECOND, ReadThrough, TokenBucket
from kube.errors import Unavailable
from tests.support.serving import KEY, Clock


def test_the_budget_allows_a_burst_and_then_a_rate():
    clock = Clock()
    budget = TokenBucket(clock)
    assert sum(budget.spend() for _ in range(1000)) == BURST
    clock.now = 2
    assert sum(budget.spend() for _ in range(1000)) == 2 * READS_PER_SECOND


async def test_callers_share_a_read_but_never_one_that_began_before_them():
    reads, began, release = [], asyncio.Event(), asyncio.Event()

    async def refresh(key):
        reads.append(key)
        began.set()
        await release.wait()
        if len(reads) == 2:
            raise Unavailable("down")

    reader, budget = ReadThrough(refresh), TokenBucket()
    early = asyncio.gather(*(reader.confirm(KEY, budget) for _ in range(100)))
    await began.wait()
    late = asyncio.gather(*(reader.confirm(KEY, budget) for _ in range(100)))
    await asyncio.sleep(0)
    release.set()
    assert (set(await early), set(await late), len(reads)) == ({True}, {False}, 2)


async def test_a_read_that_crashes_leaves_no_request_waiting():
    began, release = asyncio.Event(), asyncio.Event()

    async def refresh(_):
        began.set()
        await release.wait()
        raise ValueError

    reader, budget = ReadThrough(refresh), TokenBucket()
    early = asyncio.create_task(reader.confirm(KEY, budget))
    await began.wait()
    late, reading = asyncio.create_task(reader.confirm(KEY, budget)), reader._readers[KEY]
    await asyncio.sleep(0)
    release.set()
    async with asyncio.timeout(5):
        assert (await early, await late) == (False, False)
    assert isinstance(reading.exception(), ValueError)
