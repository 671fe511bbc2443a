"""A destroy has what the update had, or an empty project and an Event."""

from dataclasses import replace

import pytest

from controllers.api.reasons import Reason
from controllers.stack.model import actions
from controllers.stack.model.observation import Capacity, Crd
from controllers.stack.model.results import Failure, RunState
from controllers.stack.model.source import Source, unavailable
from controllers.stack.rules.decide import decide
from controllers.stack.run.requests import select_request
from tests.support.observations import (
    PROJECT,
    SOURCE,
    after,
    cold,
    deployed,
    loaded,
    loading,
    observe,
    pod_for,
    selected,
    shown,
    stack,
    started,
)

GONE = unavailable("Program app not found")
NEWER = Source("http://flumi/two.tar.gz", "sha256:2", "two")
RECORDED = deployed() | {"deployedSource": SOURCE._asdict()}
FAILURE = Failure(Reason.UPDATE_FAILED, "it broke")


def deleting(status=RECORDED, source=SOURCE, **more):
    spec = {"destroyOnFinalize": True, "secrets": {"a": "b"}, "environment": ["cloud"]}
    return observe(stack(status=status, deleted=True, **spec, **more), source=source)


def fetched_by_a_new_pod(seen):
    source = decide(loading(cold(seen))).action.request.source
    return source.url if isinstance(source, Source) else source.name


def test_an_update_records_its_source_before_it_starts():
    assert decide(selected(observe(stack()))).status.deployed_source.url == SOURCE.url


def test_a_destroy_has_the_source_the_configuration_and_the_environments():
    load = select_request(decide(loaded(deleting())).action)
    assert (load.artifact.url, load.config[0].key, load.environments) == (
        SOURCE.url,
        "a",
        ["cloud"],
    )
    assert [event.type for event in decide(selected(deleting())).events] == ["Normal"]


@pytest.mark.parametrize(
    ("status", "source", "fetched"),
    [
        (RECORDED, NEWER, SOURCE.url),
        (RECORDED, SOURCE._replace(digest="sha256:2", url="http://other"), SOURCE.url),
        (RECORDED, SOURCE._replace(url="http://moved"), "http://moved"),
        (RECORDED, GONE, PROJECT.name),
        (deployed(), SOURCE, SOURCE.url),
        (deployed(), NEWER, PROJECT.name),
    ],
)
def test_a_destroy_never_uses_a_source_that_was_not_deployed(status, source, fetched):
    assert fetched_by_a_new_pod(deleting(status, source)) == fetched


def test_the_warm_pod_still_has_a_source_that_is_gone():
    seen = loading(deleting())._replace(source=GONE)
    assert decide(seen).action.request.source == SOURCE


IN_A_FOLDER = {"sourceRef": {"apiVersion": "a.b/v1", "kind": "Repository", "name": "r"}, "dir": "a"}


@pytest.mark.parametrize(
    ("status", "spec", "capacity"),
    [
        ({}, {}, Capacity(5)),
        ({}, {}, Capacity(5, has_turn=False, is_short=True)),
        (deployed(state="failed"), {}, Capacity(5)),
        (deployed(state="failed", type="destroy", failures=2), {}, Capacity(5)),
        ({"destroyFallback": "x"}, {"programRef": None, "fluxSource": IN_A_FOLDER}, Capacity(5)),
    ],
    ids=["no spec.backend", "few pods", "a failed update", "a failed destroy", "no source"],
)
def test_a_destroy_keeps_the_pod_of_the_last_run(status, spec, capacity):
    subject = stack(status=RECORDED | status, deleted=True, destroyOnFinalize=True, **spec)
    pod = pod_for(observe(subject))
    seen = observe(subject, source=GONE, pod=pod, capacity=capacity)
    assert decide(seen).action == actions.Connect(pod.agent)


def test_a_pod_that_was_made_for_the_destroy_serves_its_retry():
    seen = deleting(RECORDED | deployed(state="failed", type="destroy", failures=1))
    pod = replace(pod_for(seen, uid="new"), uid="pod-1")
    assert decide(seen._replace(pod=pod)).action == actions.Connect(pod.agent)


def test_a_deletion_restarts_the_pods_idle_time():
    seen = deleting(RECORDED | deployed(seconds_ago=1000))
    pod = pod_for(seen, created_at=seen.now - 1000)
    assert decide(seen._replace(pod=pod, crd=Crd.UNKNOWN)).action is None


def test_a_destroy_that_keeps_failing_gets_a_new_pod():
    seen = deleting(RECORDED | deployed(state="failed", type="destroy", failures=3))
    assert isinstance(decide(seen._replace(pod=pod_for(seen))).action, actions.DeletePod)


def test_a_warm_pod_that_finds_another_backend_gives_way_to_one_that_is_told_the_right_one():
    seen = loaded(deleting(), backend_url="", backend_digest="none")
    assert isinstance(decide(seen).action, actions.DeletePod)
    main = decide(seen._replace(pod=None, last_action=None)).action.manifest["spec"]["containers"][
        0
    ]
    assert {"name": "PULUMI_BACKEND_URL", "value": "s3://state"} in main["env"]


def test_a_source_that_cannot_be_loaded_gives_way_within_the_same_attempt():
    seen = after(after(loading(deleting()), FAILURE))
    load, decision = select_request(decide(loaded(seen)).action), decide(selected(seen))
    assert (load.empty_project.name, load.config, load.environments) == ("app", [], ["cloud"])
    assert decision.events[1][:2] == ("Warning", "DestroyWithoutSource")
    assert decision.events[1].message.endswith("it broke")
    assert decision.status.last_update.name == "up-0"


def test_a_pod_that_cannot_fetch_the_source_is_replaced_by_one_that_needs_none():
    with_fetch = deleting(envs=["more"])
    pod = pod_for(with_fetch, uid="pod-2", address="", ending="container fetch ended")
    seen = after(with_fetch._replace(pod=pod))
    assert isinstance(decide(seen).action, actions.DeletePod)
    assert fetched_by_a_new_pod(seen) == PROJECT.name


def test_a_missing_pulumi_stack_is_not_blamed_on_the_source():
    seen = after(loaded(deleting()), Failure(Reason.STACK_NOT_FOUND, "no stack named dev"))
    assert shown(decide(seen))[1] == "StackNotFound"


@pytest.mark.parametrize(
    ("remove", "end", "is_released"),
    [
        (True, RunState.CANCELLED, True),
        (False, RunState.CANCELLED, False),
        (True, RunState.FAILED, False),
    ],
)
def test_a_missing_stack_ends_a_deletion_only_after_an_interrupted_removal(
    remove, end, is_released
):
    options = {"destroyOnFinalize": True, "updateTemplate": {"spec": {"remove": remove}}}
    seen = observe(stack(status=RECORDED, deleted=True, **options))
    seen = after(started(seen, end, failure=FAILURE))._replace(now=seen.now + 60, pod=None)
    seen = after(loaded(seen), Failure(Reason.STACK_NOT_FOUND, "no stack named dev"))
    assert isinstance(decide(after(seen)).action, actions.Release) == is_released


def test_a_stack_that_vanished_before_its_removal_started_holds_up_the_deletion():
    options = {"destroyOnFinalize": True, "updateTemplate": {"spec": {"remove": True}}}
    seen = observe(stack(status=RECORDED, deleted=True, **options))
    seen = after(loaded(seen), Failure(Reason.STACK_NOT_FOUND, "no stack named dev"))
    assert shown(decide(after(seen)))[1] == "StackNotFound"


@pytest.mark.parametrize(
    ("last_update", "fallback", "next_fetch"),
    [("succeeded", None, SOURCE.url), ("failed", None, PROJECT.name), ("failed", "x", SOURCE.url)],
)
def test_a_failed_destroy_does_without_the_source_only_if_the_update_failed_with_it_too(
    last_update, fallback, next_fetch
):
    status = RECORDED | {
        "history": [{"type": "up", "state": last_update}],
        "destroyFallback": fallback,
    }
    seen = after(started(deleting(status), RunState.FAILED, failure=FAILURE))
    assert fetched_by_a_new_pod(seen._replace(now=seen.now + 60)) == next_fetch


def test_a_destroy_does_without_a_source_that_refuses_the_configuration():
    refusal = Failure(Reason.UPDATE_FAILED, "Stack 'dev' is missing 'a'", config_was_refused=True)
    seen = after(started(deleting(), RunState.FAILED, failure=refusal))
    assert fetched_by_a_new_pod(seen._replace(now=seen.now + 60)) == PROJECT.name
