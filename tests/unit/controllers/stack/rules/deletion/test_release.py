"""When a deleted Stack is destroyed, and when its finalizer goes."""

from dataclasses import replace

import pytest

from agent.redaction import MASK
from controllers.stack.model import actions
from controllers.stack.model.observation import Cascade, Crd, Installation
from controllers.stack.model.results import Answer
from controllers.stack.model.source import unavailable
from controllers.stack.rules.decide import decide
from kube.objects import timestamp
from tests.support.observations import (
    IDENTITY,
    NOW,
    PROJECT,
    SOURCE,
    after,
    annotated,
    cold,
    deployed,
    loaded,
    loading,
    observe,
    selected,
    shown,
    stack,
)

NO_SOURCE = unavailable("Program app not found")
FAILED_DESTROY = deployed(
    type="destroy",
    state="failed",
    generation=2,
    failures=1,
    lastAttemptedCommit="",
    nextAttemptTime=timestamp(NOW + 5),
)


def deleted(status=None, **spec):
    return stack(status=status or deployed(), deleted=True, **{"destroyOnFinalize": True} | spec)


def destroy_request(seen):
    return decide(loading(seen)).action.request


@pytest.mark.parametrize(
    "subject",
    [
        deleted({"observedGeneration": 1}, destroyOnFinalize=False),
        deleted(deployed(type="destroy")),
    ],
    ids=["never ran", "destroyed"],
)
def test_the_finalizer_goes_in_silence_if_nothing_is_left_behind(subject):
    assert decide(observe(subject)).action == actions.Release()


ONLY_PREVIEWED = deployed(type="preview") | {"identity": IDENTITY | {"previewOnly": True}}


@pytest.mark.parametrize(
    ("seen", "severity", "words"),
    [
        (observe(deleted(destroyOnFinalize=False)), "Normal", "destroyOnFinalize is off"),
        (observe(deleted(FAILED_DESTROY, destroyOnFinalize=False)), "Normal", "s3://state stay"),
        (observe(deleted(preview=True)), "Warning", "only previews"),
        (observe(deleted({"observedGeneration": 1})), "Warning", "restored without its status"),
        (observe(deleted(ONLY_PREVIEWED)), "Warning", "records no update"),
        (observe(deleted(), cascade=Cascade.ORPHAN), "Warning", "--cascade=orphan"),
        (observe(deleted(), crd=Crd.BEING_DELETED), "Warning", "CRD is being deleted"),
    ],
)
def test_a_destroy_that_does_not_happen_leaves_an_event_with_the_reason(seen, severity, words):
    event = decide(seen).action.event
    assert event[:2] == (severity, "DestroySkipped")
    assert words in event.message


def test_a_failed_destroy_keeps_the_finalizer():
    decision = decide(observe(deleted(FAILED_DESTROY)))
    assert (shown(decision)[1], decision.action) == ("RetryingAfterFailure", None)


def test_a_stack_that_never_ran_goes_even_if_pods_cannot_be_listed():
    seen = observe(deleted({"observedGeneration": 1}))
    seen = seen._replace(installation=Installation(None, 300, False, "no list"))
    assert isinstance(decide(seen).action, actions.Release)


def test_no_destroy_starts_while_the_crd_may_be_going():
    decision = decide(observe(deleted(), crd=Crd.UNKNOWN, now=NOW + 1))
    assert (decision.action, decision.recheck) == (None, 2)


def test_a_destroy_waits_for_a_foreground_deletion():
    subject = replace(deleted(), finalizers=(*deleted().finalizers, "foregroundDeletion"))
    assert "garbage collector" in shown(decide(observe(subject)))[2]


def test_suspend_holds_back_a_destroy():
    assert "A destroy is due" in shown(decide(observe(deleted(suspend=True))))[2]


def test_a_destroy_uses_the_recorded_stack_and_backend():
    subject = deleted(deployed(podUid="gone"), stack="other", backend="s3://other")
    spec = destroy_request(observe(subject)).spec
    assert (spec.stack, spec.backend) == ("dev", "s3://state")


def test_a_destroy_uses_the_specs_backend_if_the_recorded_one_is_masked():
    status = deployed() | {"identity": IDENTITY | {"backend": f"postgres://me:{MASK}@db"}}
    request = destroy_request(observe(deleted(status, backend="postgres://me:word@db")))
    assert request.spec.backend == "postgres://me:word@db"


def test_a_destroy_that_runs_the_program_uses_the_latest_source():
    latest = SOURCE._replace(revision="two")
    assert destroy_request(observe(deleted(runProgram=True), source=latest)).source == latest


def test_a_destroy_that_runs_the_program_stalls_without_its_source():
    _, reason, message = shown(decide(observe(deleted(runProgram=True), source=NO_SOURCE)))
    assert reason == "SourceUnavailable"
    assert "this destroy runs the program" in message


def test_a_destroy_never_creates_the_pulumi_stack():
    theirs = {
        "lastUpdate": {"state": "succeeded"},
        "projectInfo": {"name": "app", "runtime": "yaml"},
    }
    assert decide(loaded(observe(deleted(theirs)))).action.create is False


def test_a_stack_that_another_operator_deployed_from_git_is_destroyed():
    theirs = {
        "lastUpdate": {"state": "succeeded"},
        "projectInfo": {"name": "app", "runtime": "yaml"},
    }
    subject = deleted(theirs, programRef=None, projectRepo="https://example.com/a", branch="main")
    assert destroy_request(observe(subject, source=NO_SOURCE)).source == PROJECT


def test_a_terminating_namespace_says_how_to_let_it_go():
    decision = decide(after(observe(deleted()), Answer.NAMESPACE_TERMINATING))
    assert shown(decision)[:2] == ("Stalled", "NamespaceTerminating")
    assert "set destroyOnFinalize to false" in shown(decision)[2]


def test_a_stack_whose_runs_are_limited_to_targets_does_not_destroy_everything():
    limited = {"updateTemplate": {"spec": {"target": ["urn:pulumi:dev::app::a:b:C::one"]}}}
    decision = decide(observe(deleted(**limited)))
    assert (shown(decision)[:2], decision.action) == (("Stalled", "DestroyBlocked"), None)
    assert "updateTemplate.spec.target limits this Stack" in shown(decision)[2]
    assert decision.recheck == 2  # No event tells it of a new Stack that wants its Pulumi stack.

    overruled = deleted(annotations={"pulumi.com/destroy-anyway": "true"}, **limited)
    assert destroy_request(observe(overruled)).kind.name == "destroy"


def test_a_deletion_that_may_have_been_an_orphaning_one_waits_for_a_person():
    blocked = after(after(observe(deleted(), cascade=Cascade.UNKNOWN)))
    assert shown(decide(blocked))[:2] == ("Stalled", "DestroyBlocked")
    assert "--cascade=orphan" in shown(decide(blocked))[2]
    assert decide(blocked).recheck == 2

    held = after(selected(annotated(cold(blocked), hold_id="h1", hold_until=NOW + 120)))
    assert held.stack.status.hold
    released = after(held._replace(now=NOW + 120, cascade=Cascade.DELETE))
    assert shown(decide(released))[1] == "DestroyBlocked"

    overruled = annotated(blocked, destroy_anyway=True)
    assert isinstance(decide(overruled).action, actions.CreatePod)


def test_a_new_leader_goes_on_with_a_deletion_that_the_last_one_saw():
    seen = observe(deleted(FAILED_DESTROY | {"observedGeneration": 2}), cascade=Cascade.UNKNOWN)
    assert shown(decide(seen))[1] == "RetryingAfterFailure"
