"""Retry-After, against a scripted API server. Only the shortest allowed waits are checked."""

import asyncio
import json
import time
from email.utils import formatdate

import pytest
from aiohttp import web

import kube.pauses
from kube.errors import NotLeader, Throttled, Unavailable
from kube.events import Event, Recorder
from kube.informer import Informer
from kube.lease import Election, LeaseTimes
from kube.objects import PODS, SECRETS, ObjectKey
from kube.pauses import seconds_asked
from kube.workqueue import WorkQueue
from tests.support.scripted_api import client_of, running, until

KEY = ObjectKey("n", "a")
PAUSE = 0.7  # This is longer than every first backoff.
CLOCK_ERROR = 0.01


class Server:
    """Refuses the requests with the given numbers, and notes when each request came."""

    def __init__(self, *refused, code=429):
        self.refused, self.code = refused, code
        self.times, self.verbs = [], []

    async def __call__(self, request):
        self.times.append(time.monotonic())
        self.verbs.append("watch" if "watch" in request.query else request.method)
        if len(self.times) - 1 in self.refused:
            return web.Response(status=self.code, text="Busy", headers={"Retry-After": "3600"})
        if "watch" in request.query:
            status = {"code": 429, "details": {"retryAfterSeconds": 3600}}
            return web.json_response({"type": "ERROR", "object": status}, dumps=as_line)
        metadata = {**KEY._asdict(), "resourceVersion": "1"}
        return web.json_response({"kind": "Any", "metadata": metadata, "items": [], "spec": {}})

    def wait_after(self, number):
        return self.times[number + 1] - self.times[number] + CLOCK_ERROR


def as_line(value):
    return json.dumps(value) + "\n"


@pytest.fixture
def short_cap(monkeypatch):
    monkeypatch.setattr(kube.pauses, "LONGEST_PAUSE_SECONDS", PAUSE)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("2", 2), ("3600", 30), ("9" * 400, 30), ("", 0), ("-1", 0), ("nan", 0), ("²", 0)],
)
def test_the_header_is_capped_and_ignored_if_malformed(value, seconds):
    assert seconds_asked(value) == seconds


def test_the_header_may_be_a_date():
    assert seconds_asked(formatdate(time.time() + 3600, usegmt=True)) == 30
    assert seconds_asked(formatdate(time.time() - 3600, usegmt=True)) == 0


@pytest.mark.parametrize("code", [429, 503])
async def test_a_request_is_sent_again_after_the_pause(short_cap, code):
    async with client_of(server := Server(0, code=code)) as client:
        assert (await client.get(PODS, KEY))["kind"] == "Any"
    assert server.wait_after(0) >= PAUSE


async def test_a_pause_beyond_the_time_limit_is_an_error_and_holds_up_only_its_own_sort():
    async with client_of(server := Server(0), request_seconds=10) as client:
        with pytest.raises(Unavailable, match="cannot get pods: Busy"):
            await client.get(PODS, KEY)
        async with running(client.get(PODS, KEY._replace(name="another"))):
            await client.get(SECRETS, KEY)
            await client.delete(PODS, KEY, "uid")
    assert server.verbs == ["GET", "GET", "DELETE"]


async def test_a_write_is_not_sent_if_the_lease_was_lost_during_the_pause(short_cap):
    async with client_of(server := Server(0)) as client:
        with pytest.raises(NotLeader):
            await client.fenced(lambda: not server.times).delete(PODS, KEY, "uid")
    assert server.verbs == ["DELETE"]


async def test_a_refused_watch_waits_and_needs_no_list_but_one_that_breaks_does(short_cap):
    async with client_of(server := Server(1)) as client, running(Informer(client, PODS, id).run()):
        await until(lambda: len(server.times) > 3)
    assert server.verbs[:4] == ["GET", "watch", "watch", "GET"]
    assert min(server.wait_after(1), server.wait_after(2)) >= PAUSE


async def test_an_event_waits(short_cap):
    async with client_of(server := Server(0)) as client:
        recorder = Recorder(client, "test")
        recorder.record(Event(PODS, KEY, "uid", 1, "Normal", "Reason", "message"))
        async with running(recorder.run()):
            await until(lambda: len(server.times) > 1)
    assert server.wait_after(0) >= PAUSE


async def test_the_work_queue_waits():
    times = []

    async def reconcile(_):
        times.append(time.monotonic())
        raise Throttled("busy", PAUSE)

    queue = WorkQueue("test", reconcile)
    queue.add(KEY)
    async with running(queue.run(1)):
        await until(lambda: len(times) > 1)
    assert times[1] - times[0] + CLOCK_ERROR >= PAUSE


async def test_a_candidate_waits_for_the_whole_pause(short_cap):
    async with client_of(server := Server(0)) as client:
        election = Election(client, KEY, LeaseTimes(15, 10, 0.01))
        async with running(election.run(asyncio.Event().wait)):
            await until(election.is_leader)
    assert server.wait_after(0) >= PAUSE


async def test_a_leader_waits_but_renews_in_time():
    terms = []

    async def lead():
        terms.append("began")
        await asyncio.Event().wait()

    async with client_of(server := Server(2)) as client:
        election = Election(client, KEY, LeaseTimes(6, 4, 0.01))
        async with running(election.run(lead)):
            await until(lambda: len(server.times) > 5)
            assert (terms, election.is_leader()) == (["began"], True)
    assert server.wait_after(2) >= PAUSE
