"""The queue of Events for Flux's notification-controller."""

import asyncio
import json

import pytest
from prometheus_client import REGISTRY
from structlog.testing import capture_logs

from controllers.api.reasons import EventReason
from controllers.api.stack import STACKS
from controllers.stack.alerts import alert_for
from controllers.stack.model.events import Notice
from controllers.stack.sources.flux_status import resolve_status
from kube.events import Event
from kube.flux_alerts import MAX_PENDING, FluxAlerts
from kube.flux_annotations import FLUX_EVENT_GROUP, MAX_CHARACTERS
from kube.objects import ObjectKey
from tests.support.observations import deployed, observe, stack, succeeded
from tests.support.servers import http_server, reply
from tests.support.waiting import eventually


def event(message):
    alert = {"commit": "abc"} if message in ("failed", "succeeded") else {}
    return Event(STACKS, ObjectKey("ns", "s"), "uid", 1, "Normal", "StackCreated", message, alert)


def dropped():
    return REGISTRY.get_sample_value("flumi_alerts_dropped_total")


def received(messages, first_answer=202):
    """Return the messages that a receiver gets, up to the last one."""
    got = []

    def answer(handler):
        body = handler.rfile.read(int(handler.headers["Content-Length"]))
        got.append(json.loads(body)["message"])
        reply(handler, first_answer if len(got) == 1 else 202, Location="/elsewhere")

    async def post_all(url):
        alerts = FluxAlerts(url, "flumi")
        for message in messages:
            alerts.post(event(message))
        running = asyncio.create_task(alerts.run())
        await asyncio.to_thread(eventually, lambda: messages[-1] in got)
        running.cancel()

    with http_server(answer) as url:
        asyncio.run(post_all(url))
    return got


@pytest.mark.parametrize(
    ("first_answer", "expected", "lost"),
    [(503, "aab", 0), (429, "ab", 0), (400, "ab", 1), (307, "ab", 1)],
)
def test_only_a_fault_of_the_receiver_is_retried(first_answer, expected, lost):
    before = dropped()
    assert received("ab", first_answer) == list(expected)
    assert dropped() - before == lost


def test_a_full_queue_loses_its_oldest_events():
    before, messages = dropped(), [str(number) for number in range(MAX_PENDING + 5)]
    assert received(messages) == messages[5:]
    assert dropped() - before == 5


def test_a_newer_result_for_a_commit_replaces_one_that_still_waits():
    assert received(["failed", "other", "succeeded"]) == ["other", "succeeded"]


def test_a_malformed_host_does_not_end_the_sender():
    async def first_problem():
        alerts = FluxAlerts("http://a..invalid/", "flumi")
        alerts.post(event("a"))
        running = asyncio.create_task(alerts.run())
        await asyncio.to_thread(eventually, lambda: logged or running.done())
        assert not running.done()

    with capture_logs() as logged:
        asyncio.run(first_problem())
    assert logged[0]["event"] == "cannot post an event to --events-addr"


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("up", ["revision", "commit"]),
        ("plan", ["revision", "commit"]),
        ("preview", ["attemptedRevision"]),
        ("destroy", ["attemptedRevision"]),
    ],
)
def test_only_an_update_or_its_plan_sets_a_commits_status(kind, keys):
    status = stack(status=deployed(type=kind, lastAttemptedCommit=f"main@sha1:{'a' * 40}")).status
    assert list(alert_for(status, Notice("Warning", EventReason.UPDATE_FAILURE, ""))) == keys


@pytest.mark.parametrize("origin", [f"main@sha1:{'a' * 40}", f"main/{'a' * 40}"])
def test_the_commit_that_an_oci_artifact_was_built_from_gets_the_status(origin):
    artifact = {"url": "http://flux/a", "digest": "sha256:1", "revision": f"v1@sha256:{'b' * 64}"}
    artifact["metadata"] = {"org.opencontainers.image.revision": origin}
    source = resolve_status("it", 1, json.dumps({"artifact": artifact}))
    status = succeeded(observe(stack(), source=source)).stack.status
    assert alert_for(status, Notice("Normal", EventReason.RUN_SUCCEEDED, "")) == {
        "revision": artifact["revision"],
        "originRevision": origin,
        "commit": "a" * 40,
    }


def test_only_fluxs_annotations_are_sent_and_only_as_many_as_fit():
    sent = {f"{FLUX_EVENT_GROUP}/summary": "the shop"}
    others = {"team": "a", f"{FLUX_EVENT_GROUP}/novel": "a" * MAX_CHARACTERS}
    assert dict(stack(annotations=sent | others).alert_annotations) == sent
