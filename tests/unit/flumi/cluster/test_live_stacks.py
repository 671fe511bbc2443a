"""When the copy of the Stacks is listed again, and for whom."""

import asyncio
from types import SimpleNamespace

from flumi.cluster.live_stacks import LiveStacks
from kube.errors import Unavailable


class FailingClient:
    lists = 0

    async def list_pages(self, *_):
        self.lists += 1
        await asyncio.sleep(0)
        raise Unavailable("no answer in time")
        yield


class SilentClient:
    lists = 0

    async def list_pages(self, *_):
        self.lists += 1
        yield {"metadata": {"resourceVersion": "1"}, "items": []}

    async def watch(self, *_):
        yield await asyncio.Future()


async def test_a_watch_is_not_trusted_after_the_laptop_has_slept(monkeypatch):
    clock = SimpleNamespace(time=lambda: now)
    monkeypatch.setattr("flumi.cluster.live_stacks.time", clock)
    client = SilentClient()
    stacks = LiveStacks(client, "")
    lists = []
    for seconds in (0, 6, 8):
        now = seconds
        await stacks.current()
        lists.append(client.lists)
    await stacks.close()
    assert lists == [1, 1, 2]


async def test_callers_share_one_list_and_its_error_and_a_later_one_tries_again():
    client = FailingClient()
    stacks = LiveStacks(client, "")
    for lists in (1, 2):
        results = await asyncio.gather(*(stacks.current() for _ in "abc"), return_exceptions=True)
        assert ([type(each) for each in results], client.lists) == ([Unavailable] * 3, lists)
