"""A prerequisite runs first, and is destroyed last."""

import pytest

from controllers.api.reasons import Reason
from controllers.stack.model import actions
from controllers.stack.model.results import Answer, Failure, RunState
from controllers.stack.model.source import NotListed
from controllers.stack.rules.decide import decide
from tests.support.observations import (
    NOW,
    SOURCE,
    after,
    deployed,
    observe,
    shown,
    stack,
    started,
    succeeded,
)

NEEDS_BASE = [{"name": "base"}]
NEEDS_FRESH_BASE = [{"name": "base", "requirement": {"succeededWithinDuration": "1m"}}]


def goes_ahead(seen):
    return isinstance(decide(seen).action, actions.CreatePod)


def deleted(name, **spec):
    return stack(name, deployed(), deleted=True, destroyOnFinalize=True, **spec)


@pytest.mark.parametrize(
    ("others", "problem"),
    [
        ([], "does not exist"),
        ([stack("base")], "is not ready"),
        ([stack("base", deployed(), generation=2)], "is not ready"),
        ([stack("base", deployed(), request="now")], "is not ready"),
        ([stack("base", deployed(type="preview"))], "is only previewed"),
        ([deleted("base")], "is being deleted"),
    ],
)
def test_a_stack_waits_for_its_prerequisite(others, problem):
    decision = decide(observe(stack(prerequisites=NEEDS_BASE), *others))
    message = f"the prerequisite base {problem}"
    assert shown(decision) == ("Reconciling", "PrerequisiteNotSatisfied", message)
    assert decision.action is None


def test_a_ready_prerequisite_lets_the_run_go_ahead():
    assert goes_ahead(observe(stack(prerequisites=NEEDS_BASE), stack("base", deployed())))


def test_a_prerequisite_whose_source_has_moved_on_is_not_ready():
    base = stack("base", deployed())
    seen = observe(stack(prerequisites=NEEDS_BASE), base)
    seen.neighbours.prerequisite_sources[base.key] = SOURCE._replace(revision="two")
    assert shown(decide(seen))[2] == "the prerequisite base is not ready"


def test_a_preview_is_enough_for_another_preview():
    base = stack("base", deployed(type="preview"))
    assert goes_ahead(observe(stack(prerequisites=NEEDS_BASE, preview=True), base))


def test_a_cycle_is_named():
    seen = observe(stack(prerequisites=NEEDS_BASE), stack("base", prerequisites=[{"name": "s"}]))
    message = "the prerequisites form a cycle: s -> base -> s"
    assert shown(decide(seen)) == ("Stalled", "PrerequisiteCycle", message)


def test_a_prerequisite_whose_success_is_too_old_is_asked_to_run():
    base = stack("base", deployed(61))
    seen = observe(stack(prerequisites=[*NEEDS_BASE, *NEEDS_FRESH_BASE]), base)
    assert decide(seen).action == actions.RequestPrerequisiteRun(base, "after-up-0")
    assert "has been asked to run" in shown(decide(after(seen, Answer.DONE)))[2]


def test_a_stack_that_was_ready_asks_again_for_a_later_run():
    subject = stack(status=deployed(100), generation=2, prerequisites=NEEDS_FRESH_BASE)
    assert isinstance(
        decide(observe(subject, stack("base", deployed(61)))).action, actions.RequestPrerequisiteRun
    )


def test_a_success_since_the_stack_began_to_wait_counts_however_old_it_gets():
    waiting = after(observe(stack(prerequisites=NEEDS_FRESH_BASE))).stack
    assert goes_ahead(observe(waiting, stack("base", deployed()), now=NOW + 3600))


def test_a_destroy_waits_for_a_dependent_that_is_being_deleted():
    seen = observe(deleted("base"), deleted("top", prerequisites=NEEDS_BASE), now=NOW + 60)
    assert "waiting for top" in shown(decide(seen))[2]


def test_a_destroy_waits_a_moment_for_a_dependent_to_be_deleted_too():
    seen = observe(deleted("base"), stack("top", stack="top", prerequisites=NEEDS_BASE))
    assert (decide(seen).action, decide(seen).recheck) == (None, 3)
    assert goes_ahead(seen._replace(now=NOW + 3))


def test_a_destroy_does_not_wait_for_its_own_prerequisites():
    assert goes_ahead(observe(deleted("top", prerequisites=[{"name": "absent"}])))


def test_stacks_in_a_cycle_do_not_wait_for_each_other_to_be_destroyed():
    base = deleted("base", prerequisites=[{"name": "top"}])
    assert goes_ahead(observe(base, deleted("top", prerequisites=NEEDS_BASE)))


def test_a_stack_looks_again_while_its_prerequisites_source_is_being_listed():
    base = stack("base", deployed())
    seen = observe(stack(prerequisites=NEEDS_BASE), base)
    seen.neighbours.prerequisite_sources[base.key] = NotListed()
    assert (decide(seen).status, decide(seen).recheck) == (None, 0.2)


def two_below(root):
    """Return what the Stack says that needs `cdn`, which needs that Stack."""
    needs_root = stack("cdn", prerequisites=[{"name": root.key.name}])
    cdn = after(observe(needs_root, root)).stack
    return shown(decide(observe(stack(prerequisites=[{"name": "cdn"}]), cdn, root)))[2]


@pytest.mark.parametrize(
    ("root", "cause"),
    [
        (
            succeeded(observe(stack("net", approval="Always")), "create", plan_id="p1"),
            "plan p1 of net waits for approval",
        ),
        (observe(stack("net", suspend=True)), "net is suspended"),
        (observe(stack("net", misspelt=True)), "net is stalled with SpecInvalid"),
        (
            started(observe(stack("net")), RunState.FAILED, failure=Failure(Reason.TIMEOUT, "")),
            "the last attempt of net failed",
        ),
        (
            observe(stack("net", prerequisites=NEEDS_BASE)),
            "net waits for base, which does not exist",
        ),
    ],
)
def test_the_message_names_the_stack_further_up_that_needs_a_person(root, cause):
    assert two_below(after(root).stack) == f"the prerequisite cdn is not ready, because {cause}"
