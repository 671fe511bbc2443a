"""A paced client does not flood the API server, however many callers it has."""

import asyncio

from aiohttp import web

from kube.objects import PODS, ObjectKey
from kube.pacing import Pace
from tests.support.scripted_api import client_of


async def test_with_two_slots_every_third_request_waits_for_a_rest():
    loop = asyncio.get_running_loop()
    arrivals = []

    async def answer(_):
        arrivals.append(loop.time())
        return web.json_response({"kind": "Pod"})

    async with client_of(answer) as client:
        paced = client.paced(Pace(at_once=2, per_second=40))
        await asyncio.gather(*(paced.get(PODS, ObjectKey("a", "b")) for _ in range(8)))
    assert len(arrivals) == 8
    assert min(third - first for first, third in zip(arrivals, arrivals[2:], strict=False)) > 0.045
