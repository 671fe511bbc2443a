"""What the manager does about the annotations of `flumi pulumi` and `flumi unlock`."""

import pytest

from agent.ownership import Owner
from agent.project.omissions import Omission
from controllers.api.reasons import Reason
from controllers.stack.model import actions
from controllers.stack.model.results import Answer, Failure
from controllers.stack.model.source import unavailable
from controllers.stack.rules.decide import decide
from controllers.stack.rules.status.locks import holders_to_clear
from tests.support.observations import (
    NOW,
    SOURCE,
    after,
    annotated,
    deployed,
    loading,
    observe,
    pod_for,
    selected,
    shown,
    stack,
)

HOLD = {"hold_id": "h1", "hold_until": NOW + 120}
LOCK = "ci (pid 7) at 2027-01-01T00:00:00Z"


def test_a_failed_hold_ends_even_if_the_reply_to_its_status_write_was_lost():
    failure = Failure(Reason.UPDATE_FAILED, "no such stack")
    failing = after(loading(annotated(observe(stack()), **HOLD)), failure)
    written = after(failing)._replace(last_action=failing.last_action)
    assert (written.stack.status.hold.error, decide(written).recheck) == ("no such stack", 120)


def test_a_hold_that_is_not_renewed_ends_and_the_run_that_was_due_follows():
    held = after(selected(annotated(observe(stack()), **HOLD)))
    assert (held.stack.status.hold.pod_uid, held.stack.status.current_update) == ("pod-1", None)
    assert (decide(held).action, decide(held).recheck) == (None, 120)
    released = after(held._replace(now=NOW + 120))
    assert released.stack.status.hold is None
    assert "because the Stack is new" in shown(decide(loading(released)))[2]


def test_a_hold_on_a_deleted_stack_keeps_the_pod_and_the_source_that_its_destroy_needs():
    known = {"url": SOURCE.url, "digest": SOURCE.digest, "revision": "one"}
    status = deployed(type="destroy", state="failed", failures=1) | {"deployedSource": known}
    seen = observe(stack(status=status, deleted=True, destroyOnFinalize=True))
    seen = annotated(seen._replace(pod=pod_for(seen), source=unavailable("it is gone")), **HOLD)
    assert isinstance(decide(seen).action, actions.Connect)
    assert decide(after(seen, Answer.DONE)).action.request.source.url == SOURCE.url


@pytest.mark.parametrize(("taken_on", "cleared"), [("01", "ci (pid 7)"), ("02", "")])
def test_a_persons_word_holds_only_for_the_lock_that_they_saw(taken_on, cleared):
    met = {"user": "me", "host": "ci", "pid": 7, "time": f"2027-01-{taken_on}T00:00:00Z"}
    status = deployed(state="failed", message=f"a program has printed me@{LOCK}", locks=[met])
    subject = stack(status=status, annotations={"pulumi.com/dead-lock": LOCK})
    assert holders_to_clear(subject.status, subject.annotations.dead_locks) == cleared


@pytest.mark.parametrize("value", ["", "h1", "h1 until soon", "h1 until 99999-01-01T00:00:00Z"])
def test_a_malformed_hold_holds_nothing(value):
    assert stack(annotations={"pulumi.com/hold": value}).annotations.hold_until == 0


def hold_of(seen, **changes):
    return after(selected(annotated(seen, **HOLD), resource_count=1, **changes)).stack.status.hold


def test_a_hold_with_the_users_whole_project_allows_every_command():
    assert hold_of(observe(stack(status=deployed(podUid=None)))).state_only is None


@pytest.mark.parametrize(
    ("source", "loaded", "words"),
    [
        (
            unavailable("Program app is stalled"),
            {},
            "empty project, because Program app is stalled",
        ),
        (SOURCE, {"program_is_empty": True}, "the program has no resources"),
        (SOURCE, {"omissions": (Omission("lib", "is a submodule", True),)}, "'lib' is a submodule"),
    ],
)
def test_a_hold_with_less_than_the_users_project_is_only_for_the_state(source, loaded, words):
    seen = observe(stack(status=deployed(podUid=None)), source=source)
    assert words in hold_of(seen, **loaded).state_only


@pytest.mark.parametrize("spec", [{"suspend": True}, {"preview": True}])
def test_a_hold_on_the_pulumi_stack_of_another_stack_is_only_for_the_state(spec):
    owner = Owner("ns/other", "other", "far")
    assert "ns/other manages" in hold_of(observe(stack(**spec)), owner=owner).state_only
