import asyncio
import random

import pytest

from fileserver.cache import MISSES, ArtifactCache
from fileserver.programs import Program
from fileserver.read_through import BURST, READS_PER_SECOND, ReadThrough, TokenBucket
from fileserver.superseded import SupersededPrograms
from kube.errors import Unavailable
from kube.objects import ObjectKey

KEY = ObjectKey("n", "a")


def program(seed, size=10, uid="1"):
    metadata = {**KEY._asdict(), "uid": uid, "generation": 1, "resourceVersion": "1"}
    text = random.Random(seed).randbytes(size).hex()
    return Program.from_object({"metadata": metadata, "program": {"description": text}})


@pytest.mark.parametrize(
    ("body", "name"),
    [({"name": "site"}, "site"), ({"resorces": {}}, "a"), ({"name": 5}, "a"), ("text", "a")],
)
def test_a_program_names_its_project_even_if_it_is_invalid(body, name):
    metadata = {**KEY._asdict(), "uid": "1", "generation": 1, "resourceVersion": "1"}
    assert Program.from_object({"metadata": metadata, "program": body}).project_name == name


def renders():
    return next(iter(MISSES.collect())).samples[0].value


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


async def test_the_cache_keeps_the_recently_used_within_its_bytes():
    cache = ArtifactCache(capacity=10_000)
    favourite = await cache.get(program(0, 2000))
    for seed in range(1, 20):
        await cache.get(program(seed, 2000))
        assert await cache.get(program(0, 2000)) is favourite
        assert 0 < cache.size <= 10_000
    before = renders()
    await cache.get(program(1, 2000))
    assert renders() == before + 1


async def test_many_waiting_for_a_large_program_share_one_render():
    cache, before = ArtifactCache(capacity=0), renders()
    impatient, *others = [asyncio.create_task(cache.get(program(1, 200_000))) for _ in range(5)]
    await asyncio.sleep(0)
    impatient.cancel()
    assert len({artifact.digest for artifact in await asyncio.gather(*others)}) == 1
    assert (renders(), cache.size) == (before + 1, 0)


def test_a_superseded_program_is_kept_for_sixty_seconds():
    clock = Clock()
    superseded = SupersededPrograms(clock=clock)
    superseded.note_change(KEY, program(1), program(2))
    clock.now = 59
    superseded.note_change(KEY, program(2), program(3))
    assert superseded.versions_of(KEY) == [program(2), program(1)]
    clock.now = 60
    assert superseded.versions_of(KEY) == [program(2)]


def test_superseded_programs_are_bounded_and_go_with_their_object():
    superseded = SupersededPrograms(capacity=50_000)
    for seed in range(10):
        superseded.note_change(KEY, program(seed, 10_000), program(seed + 1, 10_000))
    assert superseded.versions_of(KEY) == [program(9, 10_000), program(8, 10_000)]
    superseded.note_change(KEY, program(10), program(11, uid="created again"))
    assert superseded.versions_of(KEY) == []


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
