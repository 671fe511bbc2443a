"""Callers that arrive during a list do not queue up behind it."""

import asyncio

from flumi.cluster.live_stacks import LiveStacks
from kube.errors import Unavailable


class FailingClient:
    lists = 0

    async def list_pages(self, *_):
        self.lists += 1
        await asyncio.sleep(0)
        raise Unavailable("no answer in time")
        yield


async def test_callers_share_one_list_and_its_error_and_a_later_one_tries_again():
    client = FailingClient()
    stacks = LiveStacks(client, "")
    for lists in (1, 2):
        results = await asyncio.gather(*(stacks.current() for _ in "abc"), return_exceptions=True)
        assert ([type(each) for each in results], client.lists) == ([Unavailable] * 3, lists)
