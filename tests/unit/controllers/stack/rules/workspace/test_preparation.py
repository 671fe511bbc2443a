"""The steps before a run starts, and the checks that can stop it."""

from dataclasses import replace

import pytest

from agent.redaction import MASK
from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import status_as_json
from controllers.stack.model import actions
from controllers.stack.model.observation import Installation
from controllers.stack.model.results import AgentBusy, Denied, Failure
from controllers.stack.rules.decide import decide
from controllers.stack.rules.reporting import report_outdated_crd
from controllers.stack.run import requests
from tests.support.observations import (
    IDENTITY,
    NOW,
    SOURCE,
    after,
    deployed,
    edited,
    loaded,
    loading,
    observe,
    selected,
    shown,
    stack,
)


def after_edit(status=None, **spec):
    return observe(stack(status=status or deployed(), generation=2, **spec))


def owner(**identity):
    return stack("owner", deployed() | {"identity": IDENTITY | identity})


def test_the_finalizer_comes_before_anything_else():
    decision = decide(observe(replace(stack(), finalizers=())))
    assert (decision.action, decision.status) == (actions.AddFinalizer(), None)


def test_a_refused_action_stalls_with_the_missing_rule():
    decision = decide(after(observe(replace(stack(), finalizers=())), Denied("no patch")))
    assert shown(decision) == (
        "Stalled",
        "PermissionDenied",
        "the manager lacks a permission: no patch",
    )
    assert (decision.action, decision.recheck) == (None, 30)


def test_the_installation_is_checked_before_the_first_pod():
    seen = observe(stack(), installation=Installation(None, 300))
    assert decide(seen).action == actions.CheckInstallation()


def test_under_another_crd_only_the_conditions_are_written():
    theirs = {"lastUpdate": {"state": "succeeded"}}
    decision = report_outdated_crd(observe(stack(status=theirs)), "unknown field")
    assert shown(decision)[:2] == ("Stalled", "CrdOutdated")
    assert status_as_json(decision.status).keys() == {
        "lastUpdate",
        "conditions",
        "observedGeneration",
    }


def test_nothing_is_written_until_the_pods_are_listed():
    decision = decide(observe(stack(), installation=Installation(None, 300, False)))
    assert (decision.status, decision.action, decision.recheck) == (None, None, 0.2)


def test_a_manager_that_cannot_list_pods_says_so():
    seen = observe(stack(), installation=Installation(None, 300, False, "no list"))
    assert shown(decide(seen)) == ("Stalled", "WorkspaceFailed", "no list")


def test_the_decision_that_starts_a_run_also_stores_it_and_its_identity():
    decision = decide(selected(observe(stack(request="now"))))
    status, name = status_as_json(decision.status), decision.action.run_name
    assert status["identity"] == IDENTITY
    assert status["currentUpdate"] == {
        "name": name,
        "type": "up",
        "generation": 1,
        "reconcileRequest": "now",
        "commit": "one",
        "digest": "sha256:1",
        "podUid": "pod-1",
        "startTime": "2027-01-15T08:00:00Z",
        "cause": "the Stack is new",
    }
    assert decision.events == (
        ("Normal", EventReason.UPDATE_DETECTED, f"{name}: the Stack is new"),
    )


def test_an_edit_cancels_a_slow_install():
    installing = after(loading(observe(stack())))
    seen = edited(installing, config={"a": 1})
    assert isinstance(decide(seen).action, actions.Connect)


def test_a_new_revision_lets_a_slow_install_finish():
    installing = after(loading(observe(stack())))
    seen = installing._replace(source=SOURCE._replace(revision="two"))
    assert decide(seen).action == actions.KeepWaiting()


def test_a_run_does_not_start_on_a_source_that_has_changed_since_it_was_loaded():
    seen = selected(observe(stack()))._replace(source=SOURCE._replace(digest="sha256:2"))
    decision = decide(seen)
    assert isinstance(decision.action, actions.Connect)
    assert decision.status is None


def test_a_busy_agent_is_asked_again_after_a_pause():
    decision = decide(after(loading(observe(stack())), AgentBusy("it is busy")))
    assert (shown(decision)[2], decision.action.delay) == ("it is busy", 1)


@pytest.mark.parametrize(
    "seen",
    [
        after(loading(observe(stack())), Failure(Reason.UPDATE_FAILED, "no such file")),
        loaded(observe(stack(), owner())),
    ],
    ids=["a failed load", "a conflict"],
)
def test_a_failure_is_recorded_once_even_if_the_reply_to_that_write_is_lost(seen):
    again = after(seen)._replace(last_action=seen.last_action, now=NOW + 60)
    assert isinstance(decide(again).action, actions.DeletePod)  # A retry starts on a fresh pod.


def test_a_backend_that_would_go_with_the_pod_stalls():
    decision = decide(loaded(observe(stack()), backend_is_transient=True))
    assert (shown(decision)[1], decision.action) == ("EphemeralBackend", None)


@pytest.mark.parametrize(
    ("spec", "found", "words"),
    [
        (
            {},
            {"project": replace(loaded(after_edit()).last_action.result.project, name="b")},
            "of project b",
        ),
        ({"stack": "other"}, {}, "would now run stack other"),
        ({}, {"backend_url": "s3://b", "backend_digest": "b"}, "in s3://b"),
    ],
)
def test_a_changed_identity_stalls_before_the_stack_is_touched(spec, found, words):
    decision = decide(loaded(after_edit(**spec), **found))
    assert (shown(decision)[1], decision.action) == ("IdentityChanged", None)
    assert words in shown(decision)[2]


@pytest.mark.parametrize(
    ("ours", "theirs", "conflicts"),
    [
        ("dev", {}, True),
        ("org/app/dev", {}, True),
        ("org/dev", {"stack": "org/app/dev"}, True),
        ("org/dev", {"stack": "other/dev"}, False),
        ("prod", {}, False),
        ("dev", {"backendDigest": "other"}, False),
        ("dev", {"volume": "ns/claim"}, False),
    ],
)
def test_two_stacks_cannot_manage_one_pulumi_stack(ours, theirs, conflicts):
    _, reason, message = shown(decide(loaded(observe(stack(stack=ours), owner(**theirs)))))
    assert (reason == "IdentityConflict") == ("Stack ns/owner" in message) == conflicts


def test_a_preview_may_use_the_stack_of_another_and_does_not_claim_it():
    decision = decide(selected(observe(stack(preview=True), owner())))
    assert (decision.status.identity.preview_only, decision.claim) == (True, None)


def test_a_stack_that_was_only_previewed_may_change_its_identity():
    status = deployed(type="preview") | {"identity": IDENTITY | {"previewOnly": True}}
    identity = decide(selected(after_edit(status, stack="other"))).status.identity
    assert (identity.stack, identity.preview_only) == ("other", None)


@pytest.mark.parametrize(
    ("seen", "creates"),
    [
        (observe(stack()), True),
        (observe(stack(useLocalStackOnly=True)), False),
        (after_edit(), False),
    ],
)
def test_only_a_first_run_may_create_the_pulumi_stack(seen, creates):
    assert decide(loaded(seen)).action.create == creates


def test_an_empty_program_stalls_if_the_stack_has_resources():
    decision = decide(selected(after_edit(), resource_count=1, program_is_empty=True))
    assert (shown(decision)[1], decision.action) == ("EmptyProgram", None)
    assert "set allowEmpty" in shown(decision)[2]


def test_an_empty_program_runs_on_a_stack_without_resources():
    decision = decide(selected(observe(stack()), resource_count=0, program_is_empty=True))
    assert decision.status.current_update.empty


@pytest.mark.parametrize(
    ("seen", "stalls"),
    [
        (after_edit(allowEmpty=True), False),
        (after_edit(preview=True), False),
        (after_edit(deployed() | {"empty": True}), True),
    ],
    ids=["allowed", "a preview", "the status says that the stack is empty"],
)
def test_only_the_backend_and_allow_empty_let_an_empty_program_run(seen, stalls):
    decision = decide(selected(seen, resource_count=1, program_is_empty=True))
    assert (shown(decision)[1] == "EmptyProgram") == stalls


def test_a_stack_stays_in_the_organization_in_which_it_was_found():
    identity = decide(selected(observe(stack()), organization="acme")).status.identity
    again = decide(
        loaded(after_edit(deployed() | {"identity": IDENTITY | {"organization": "acme"}}))
    )
    assert identity.organization == "acme"
    assert requests.select_request(again.action).stack.stack_name == "acme/dev"


def test_naming_another_organization_changes_the_identity():
    status = deployed() | {"identity": IDENTITY | {"organization": "acme"}}
    assert shown(decide(loaded(after_edit(status, stack="other/dev"))))[1] == "IdentityChanged"


@pytest.mark.parametrize(
    ("recorded", "found", "changes"),
    [
        ({"locationDigest": "here"}, {"location_digest": "here", "backend_digest": "b"}, False),
        ({"locationDigest": "here"}, {"location_digest": "there"}, True),
        ({}, {"location_digest": "here"}, False),
    ],
    ids=["a harmless parameter", "a variable", "an older record"],
)
def test_the_location_decides_whether_the_backend_has_changed(recorded, found, changes):
    seen = loaded(after_edit(deployed() | {"identity": IDENTITY | recorded}), **found)
    assert (shown(decide(seen))[1] == "IdentityChanged") == changes


@pytest.mark.parametrize("status", [None, deployed() | {"identity": IDENTITY | {"backend": MASK}}])
def test_a_backend_whose_url_is_masked_still_gets_its_volume(status):
    main = {"name": "pulumi", "volumeMounts": [{"name": "state", "mountPath": "/state"}]}
    volume = {"name": "state", "persistentVolumeClaim": {"claimName": "mine"}}
    template = {"spec": {"podTemplate": {"spec": {"volumes": [volume], "containers": [main]}}}}
    seen = observe(stack(status=status, generation=2, workspaceTemplate=template))
    decision = decide(selected(seen, backend_url=MASK, state_folder="/state"))
    assert decision.status.identity.volume == "ns/mine"


def test_a_stack_stops_counting_as_empty_before_an_update_that_may_create_resources():
    assert decide(selected(after_edit(deployed() | {"empty": True}))).status.empty is None


def test_a_claim_that_another_stack_took_after_the_selection_stops_the_run():
    seen = selected(observe(stack()))._replace(neighbours=observe(stack(), owner()).neighbours)
    assert (shown(decide(seen))[1], decide(seen).action) == ("IdentityConflict", None)
