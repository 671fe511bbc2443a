"""Lists and answers stay within their limits in bytes and in time, against a scripted server."""

import asyncio
import json
from typing import NamedTuple

import pytest
from aiohttp import web

import kube.access
import kube.answers
import kube.client
import kube.events
from kube.errors import Unavailable
from kube.informer import Informer
from kube.objects import PODS, ObjectKey
from kube.paging import MAX_PAGE_BYTES
from tests.support.scripted_api import client_of, running, until

KEY = ObjectKey("n", "a")
MB = 10**6


class Item(NamedTuple):
    key: ObjectKey
    version: int

    @classmethod
    def of(cls, obj):
        return cls(ObjectKey.of(obj), int(obj["metadata"]["resourceVersion"]))


def page_of(request, sizes, version=1):
    start = int(request.query.get("continue", 0))
    end = start + int(request.query["limit"])
    items = [
        {"metadata": {"name": str(n), "resourceVersion": str(version)}, "data": "x" * sizes[n]}
        for n in range(start, min(end, len(sizes)))
    ]
    metadata = {"resourceVersion": str(version), "continue": str(end) if end < len(sizes) else ""}
    return web.json_response({"kind": "List", "metadata": metadata, "items": items})


async def test_pages_stay_small_when_large_objects_follow_small_ones():
    sizes, requests = [10] * 200 + [MB] * 12 + [5 * MB] + [10] * 1000, []

    async def answer(request):
        requests.append(request)
        return page_of(request, sizes)

    async with client_of(answer) as client:
        pages = [page["items"] async for page in client.list_pages(PODS, "", "")]
    assert [len(item["data"]) for page in pages for item in page] == sizes
    assert all(len(page) == 1 or len(json.dumps(page)) < MAX_PAGE_BYTES for page in pages)
    assert len(requests) < 40


async def test_a_page_that_times_out_is_asked_for_in_smaller_parts():
    ended = asyncio.Event()

    async def answer(request):
        if int(request.query["limit"]) > 100:
            await ended.wait()
        return page_of(request, [10] * 200)

    async with client_of(answer, request_seconds=1) as client:
        listed = await client.list_all(PODS, "")
        ended.set()
    assert len(listed) == 200


@pytest.mark.parametrize("verb", ["get", "list", "watch"])
async def test_an_answer_without_a_limit_is_given_up(monkeypatch, verb):
    for module in (kube.answers, kube.client):
        monkeypatch.setattr(module, "MAX_OBJECT_BYTES", 2**20)

    async def answer(_):
        return web.Response(body=b" " * 5 * MB)

    async with client_of(answer) as client:
        calls = {
            "get": lambda: client.get(PODS, KEY),
            "list": lambda: client.list_all(PODS, ""),
            "watch": lambda: anext(client.watch(PODS, "", "", 1, 30)),
        }
        with pytest.raises(Unavailable, match=f"cannot {verb} pods: the answer is larger than 1 M"):
            await calls[verb]()


@pytest.mark.parametrize(("atomic", "versions_midway"), [(True, {1}), (False, {1, 2})])
async def test_a_new_list_replaces_objects_page_by_page_only_if_allowed(atomic, versions_midway):
    version, seen = 1, []

    async def answer(request):
        nonlocal version
        if "watch" in request.query:
            version = 2
            return web.json_response({}, status=410)
        if version == 2 and "continue" in request.query:
            seen.append((len(items.records), {item.version for item in items.records.values()}))
        return page_of(request, [10] * (21 - version), version)

    async with client_of(answer) as client:
        items = Informer(client, PODS, Item.of, atomic_lists=atomic)
        async with running(items.run()):
            await until(lambda: items.position == 2)
    assert seen[0] == (20, versions_midway)
    assert [item.version for item in items.records.values()] == [2] * 19
