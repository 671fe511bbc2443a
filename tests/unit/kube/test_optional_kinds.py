"""The manager goes on without an optional kind only if it is sure to lack the right to it."""

import pytest
from aiohttp import web

from controllers.api.windows import FREEZES
from kube.informer import Informer
from tests.support.scripted_api import client_of, running, until


@pytest.mark.parametrize(("code", "is_refused"), [(403, True), (401, False), (500, False)])
async def test_only_a_denied_list_counts_as_a_missing_right(code, is_refused):
    async def refuse(_):
        return web.json_response({"kind": "Status", "code": code, "message": "no"}, status=code)

    async with client_of(refuse) as client:
        informer = Informer(client, FREEZES, dict, is_optional=True)
        async with running(informer.run()):
            await until(lambda: informer.problem)
    assert informer.is_refused is is_refused
