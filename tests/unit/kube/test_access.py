import asyncio

from aiohttp import web

import kube.access
import kube.answers
import kube.client
import kube.events
from kube.access import Gatekeeper
from tests.support.scripted_api import client_of


async def test_token_checks_do_not_queue_for_ever_behind_a_slow_server(monkeypatch):
    monkeypatch.setattr(kube.access, "_CHECK_SECONDS", 0.1)
    ended = asyncio.Event()

    async def answer(_):
        await ended.wait()
        return web.Response()

    async with client_of(answer) as client:
        gate = Gatekeeper(client, {}, "act")
        checks = (gate.check(f"Bearer {number}") for number in range(20))
        results = await asyncio.gather(*checks, return_exceptions=True)
        ended.set()
    assert {str(error) for error in results} == {"the API server did not review the token in time"}
