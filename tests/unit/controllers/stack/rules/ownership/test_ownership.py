"""No Stack takes over by itself, or destroys what another wants or has deployed."""

from dataclasses import replace

import pytest

from agent.ownership import Owner
from controllers.api.annotations import DESTROY_ANYWAY, TAKE_OVER_FROM
from controllers.stack.model import actions
from controllers.stack.model.results import RunState
from controllers.stack.rules.decide import decide
from tests.support.observations import (
    IDENTITY,
    NOW,
    SETTINGS,
    after,
    annotated,
    deployed,
    loaded,
    observe,
    selected,
    shown,
    stack,
    started,
)

HERE = SETTINGS.installation
OLD = Owner("ns/old", "old", HERE)
FROM_OLD = {TAKE_OVER_FROM: "old"}
FLUX = {"sourceRef": {"apiVersion": "example.com/v1", "kind": "Repository", "name": "other"}}


def old(status=None, **fields):
    return stack("old", status or deployed(), destroyOnFinalize=True, **fields)


def adopts(seen):
    return bool(decide(seen).status.adopting)


def starts(seen):
    return isinstance(decide(seen).action, actions.StartRun)


@pytest.mark.parametrize(
    ("subject", "last", "goes_on"),
    [
        (stack(), None, True),
        (stack(), Owner("ns/s", "earlier", HERE), True),
        (stack(status={"deployedBy": "earlier"}), Owner("ns/s", "earlier", "far"), True),
        (stack(), Owner("ns/s", "twin", "far"), False),
        (stack(annotations={TAKE_OVER_FROM: "s"}), Owner("ns/s", "twin", "far"), True),
        (stack(), OLD, False),
        (stack(annotations=FROM_OLD), OLD, True),
        (stack(annotations={TAKE_OVER_FROM: "other/old"}), OLD, False),
        (stack(status=deployed(), generation=2), OLD, False),
        (stack(status={"deployedBy": "s"}, annotations=FROM_OLD), OLD, False),
        (stack(preview=True), OLD, True),
        (stack(status={"deployedBy": "s"}), Owner("ns/s", "copy", HERE), False),
    ],
    ids=[
        "another operator's stack",
        "created again",
        "restored with its status in another cluster",
        "its twin in another cluster",
        "moved from another cluster",
        "another Stack's",
        "handed over",
        "handed over by someone else",
        "taken over meanwhile",
        "an annotation that has had its effect",
        "a preview",
        "replaced by its copy in a cluster with the same identity Secret",
    ],
)
def test_the_backends_mark_decides_whether_a_stack_may_go_on(subject, last, goes_on):
    seen = selected(observe(subject), 1, last)
    assert (starts(seen) or adopts(seen)) == goes_on
    assert goes_on or f"Stack {last.stack}" in shown(decide(seen))[2]


def test_a_stack_without_resources_belongs_to_nobody():
    assert starts(selected(observe(stack()), 0, OLD))


def stopped_by_old(**fields):
    """Return the Stack after a conflict with one that left no mark in the backend."""
    return stack(status=None, **fields), decide(loaded(observe(stack(), old()))).status


def test_a_conflict_outlasts_the_other_stack():
    subject, status = stopped_by_old(request="again")
    seen = selected(observe(replace(subject, status=replace(status, last_update=None))), 1)
    assert shown(decide(seen))[1] == "IdentityConflict"
    assert f"annotate --overwrite stack s {TAKE_OVER_FROM}=ns/old`" in shown(decide(seen))[2]


@pytest.mark.parametrize(("annotations", "runs"), [(FROM_OLD, True), (None, False)])
def test_the_annotation_starts_the_next_attempt_at_once(annotations, runs):
    subject, status = stopped_by_old(annotations=annotations)
    action = decide(observe(replace(subject, status=status))).action
    assert isinstance(action, actions.CreatePod) == runs


def test_a_stack_that_takes_over_waits_for_the_owners_run():
    running = old(deployed() | {"currentUpdate": {"name": "up-1"}})
    assert "run of Stack ns/old" in shown(decide(observe(stack(annotations=FROM_OLD), running)))[2]


def test_a_stack_that_takes_over_waits_for_a_run_whose_start_is_still_being_written():
    seen = selected(observe(stack(annotations=FROM_OLD), old()), 1, OLD)
    assert starts(seen)
    seen = seen._replace(neighbours=seen.neighbours._replace(starting=[old().key]))
    assert "run of Stack ns/old" in shown(decide(seen))[2]


def test_a_stack_that_was_taken_over_gives_up_its_claim_and_destroys_nothing():
    new = stack(status={"identity": IDENTITY}, annotations=FROM_OLD)
    seen = after(observe(old(), new))
    assert (seen.stack.status.identity, shown(decide(seen))[1]) == (None, "IdentityConflict")
    event = decide(observe(replace(seen.stack, deleted_at=NOW))).action.event
    assert "Stack ns/s owns" in event.message


def stopped_at_own_backend(backend):
    status = replace(stopped_by_old()[1], spec_version=None)
    return replace(stack(backend=backend), status=status)


@pytest.mark.parametrize(
    ("other", "outcome"),
    [
        (stack(), "DestroyBlocked"),
        (stack(suspend=True), "DestroyBlocked"),
        (stack(stack="org/dev"), "DestroyBlocked"),
        (stack(status=deployed()), "DestroyBlocked"),
        (stopped_at_own_backend("file:///link"), "DestroyBlocked"),
        (stack(programRef=None, fluxSource=FLUX), "StackProcessing"),
        (stack(backend="s3://other"), "StackProcessing"),
        (replace(stack(backend="s3://other"), created_at=NOW - 600), None),
        (replace(stack(backend="s3://other"), created_at=NOW + 60), None),
        (stack(backend="s3://other", programRef={"name": "other"}), None),
        (stack(status=deployed() | {"identity": IDENTITY | {"project": "other"}}), None),
        (stack(stack="prod"), None),
        (stack(preview=True), None),
        (stack(deleted=True), None),
    ],
)
def test_a_destroy_waits_while_a_live_stack_may_want_the_same_stack(other, outcome):
    decision = decide(observe(old(deleted=True, backend="s3://state"), other))
    assert (None if decision.action else shown(decision)[1]) == outcome
    assert outcome is None or "Stack ns/s" in shown(decision)[2]


def test_a_new_stack_that_may_want_the_same_stack_and_never_runs_blocks_the_destroy():
    other = stack(status={"lastUpdate": {"state": "failed"}}, backend="s3://other")
    seen = observe(old(deleted=True, backend="s3://state"), other)
    assert shown(decide(seen))[1] == "StackProcessing"
    assert shown(decide(seen._replace(now=NOW + 600)))[1] == "DestroyBlocked"


@pytest.mark.parametrize("spec", [{}, {"programRef": {"name": "renamed"}}])
def test_a_destroy_stays_blocked_when_the_rename_is_reverted(spec):
    blocked = after(observe(old(deleted=True), stack(**spec))).stack
    assert shown(decide(observe(blocked)))[1] == "DestroyBlocked"
    assert starts(selected(annotated(observe(blocked), destroy_anyway=True)))


def test_a_rename_during_an_update_is_recorded():
    seen = after(started(observe(old(generation=2)), RunState.RUNNING))
    deleted = replace(seen.stack, deleted_at=NOW, generation=3)
    status = decide(observe(deleted, stack(), pod=seen.pod, last_action=seen.last_action)).status
    assert (status.current_update.type, status.destroy_blocked_by) == ("up", ("ns/s",))


def test_a_destroy_goes_on_once_the_awaited_stack_manages_another_stack():
    waiting = after(observe(old(deleted=True), stack(programRef={"name": "other"}))).stack
    other = stack(status={"identity": IDENTITY | {"project": "other"}})
    assert starts(selected(observe(waiting, other)))


def beside(deleted, other, project):
    """Observe the deleted Stack beside one whose Program names that project."""
    seen = observe(deleted, other)
    return seen._replace(neighbours=seen.neighbours._replace(projects={other.key: project}))


def test_a_new_stack_whose_program_names_the_same_project_blocks_the_destroy():
    other = stack(programRef={"name": "renamed"})
    seen = beside(old(deleted=True), other, IDENTITY["project"])
    assert shown(decide(seen))[1] == "DestroyBlocked"


def test_a_destroy_goes_on_once_the_awaited_stacks_program_names_another_project():
    other = stack(programRef={"name": "other"})
    waiting = after(observe(old(deleted=True), other)).stack
    assert waiting.status.destroy_blocked_by == ("ns/s",)
    assert starts(selected(beside(waiting, other, "other")))


def test_an_annotated_stack_with_another_stack_name_blocks_the_destroy_even_once_it_has_run():
    blocked = after(observe(old(deleted=True), stack(stack="dve", annotations=FROM_OLD))).stack
    status = deployed() | {"identity": IDENTITY | {"stack": "dve"}}
    other = stack(status=status, stack="dve", annotations=FROM_OLD)
    assert shown(decide(observe(blocked, other)))[1] == "DestroyBlocked"


def test_a_reverted_rename_is_not_forgotten_when_an_unrelated_stack_is_cleared():
    unrelated = stack("a", programRef={"name": "other"})
    blocked = after(observe(old(deleted=True), unrelated, stack("new"))).stack
    unrelated = stack("a", {"identity": IDENTITY | {"project": "other"}})
    assert "ns/new may have been meant" in shown(decide(observe(blocked, unrelated)))[2]


def test_a_destroy_goes_on_once_the_awaited_stack_is_in_conflict_over_another_stack():
    waiting = after(observe(old(deleted=True), stack(programRef={"name": "other"}))).stack
    conflict = {"stack": "ns/third", "identity": IDENTITY | {"project": "other"}}
    status = {"conflict": conflict, "lastUpdate": {"generation": 1, "state": "failed"}}
    assert starts(selected(observe(waiting, stack(status=status))))


def test_a_hand_over_is_offered_only_to_a_stack_that_can_accept_it():
    message = shown(decide(observe(old(deleted=True), stack(status=deployed()))))[2]
    assert (TAKE_OVER_FROM in message, '"destroyOnFinalize":false' in message) == (False, True)


@pytest.mark.parametrize(
    "subject",
    [
        old({"identity": IDENTITY}, deleted=True, annotations={TAKE_OVER_FROM: "other"}),
        old(deployed() | {"deployedBy": "original"}, deleted=True),
    ],
    ids=["a move that is given up", "a trial restore"],
)
def test_a_stack_that_has_not_updated_what_it_got_does_not_destroy_it(subject):
    assert shown(decide(observe(subject)))[1] == "DestroyBlocked"


def test_the_annotation_gives_no_rights_to_a_stack_that_an_earlier_flumi_deployed():
    subject = old(deleted=True, annotations=FROM_OLD)
    assert not starts(selected(observe(subject), 1, Owner("ns/old", "moved", "far")))


def test_naming_the_organization_settles_a_remembered_conflict():
    subject, status = stopped_by_old(stack="other/dev", generation=2)
    assert adopts(selected(observe(replace(subject, status=replace(status, last_update=None))), 1))


def test_an_inherited_stack_whose_destroy_is_blocked_waits_for_a_person():
    theirs = {"lastUpdate": {"state": "succeeded", "generation": 1}}
    seen = after(selected(observe(old(theirs, deleted=True)), 1, Owner("a/b", "b", "far")))
    assert shown(decide(seen))[1] == "DestroyBlocked"


@pytest.mark.parametrize(
    "spec", [{}, {"preview": True}, {"backend": "s3://other", "programRef": {"name": "other"}}]
)
def test_a_stack_that_is_handed_over_goes_without_a_destroy(spec):
    subject = old(deleted=True, backend="s3://state")
    event = decide(observe(subject, stack(annotations=FROM_OLD, **spec))).action.event
    assert (event.reason, event.message[-26:]) == ("DestroySkipped", "Stack ns/s takes them over")


@pytest.mark.parametrize(
    ("annotations", "destroys"), [({DESTROY_ANYWAY: "true"}, True), ({}, False)]
)
def test_what_another_stack_has_deployed_is_destroyed_only_on_demand(annotations, destroys):
    seen = selected(
        observe(old(deleted=True, annotations=annotations)), 1, Owner("a/b", "b", "far")
    )
    assert starts(seen) == destroys
    assert destroys or shown(decide(seen))[1] == "DestroyBlocked"


def test_destroy_anyway_overrules_a_live_stack():
    assert starts(
        selected(observe(old(deleted=True, annotations={DESTROY_ANYWAY: "true"}), stack()))
    )
