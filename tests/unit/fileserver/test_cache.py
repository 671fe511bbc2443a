import asyncio

from fileserver.cache import MISSES, ArtifactCache
from tests.support.serving import program


def renders():
    return next(iter(MISSES.collect())).samples[0].value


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
