"""The limits on Events that wait to be sent."""

from aiohttp import web

import kube.access
import kube.answers
import kube.client
import kube.events
from kube.events import DROPPED, MAX_PENDING_BYTES, Event, Recorder
from kube.objects import PODS, ObjectKey
from tests.support.scripted_api import client_of, running, until

KEY = ObjectKey("n", "a")


def event(message):
    return Event(PODS, KEY, "uid", 1, "Warning", "Reason", message)


def dropped():
    return next(iter(DROPPED.collect())).samples[0].value


def test_waiting_events_are_bounded_in_bytes():
    recorder, before, fitting = Recorder(None, "test"), dropped(), MAX_PENDING_BYTES // 1024
    for _ in range(fitting + 3):
        recorder.record(event("x" * 5000))
    assert dropped() == before + 3


async def test_an_event_that_always_fails_holds_up_the_others_only_for_a_time(monkeypatch):
    sent = []

    async def answer(request):
        sent.append((await request.json())["message"])
        if len(sent) == 2:
            monkeypatch.setattr(kube.events, "_LONGEST_RETRYING_SECONDS", 0)
        return web.json_response({"kind": "Event"}, status=500 if sent[-1] == "bad" else 201)

    async with client_of(answer) as client:
        recorder = Recorder(client, "test")
        recorder.record(event("bad"))
        recorder.record(event("good"))
        async with running(recorder.run()):
            await until(lambda: "good" in sent)
    assert sent[:3] == ["bad", "bad", "good"]
