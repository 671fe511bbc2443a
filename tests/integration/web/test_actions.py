"""Each action makes the request of its command, for what was on the screen and for nothing else."""

import pytest

from tests.support.fleet import ago, ready, status_with, step

WINDOW = {"name": "holiday", "nextOpening": "2099-01-04T08:00:00Z"}


@pytest.fixture
def site(fleet, shared_view):
    """Add a Stack, and return a function that loads its page, or one below it."""
    fleet.add("site")
    return lambda below="": shared_view.page(f"/stacks/{fleet.name}/site{below}")


def running(name):
    return status_with("StackProcessing", currentUpdate={"name": name, "type": "up"})


def test_a_harmless_plan_is_approved_at_once_in_the_users_name(shared_view, fleet, site):
    fleet.propose("site", "c0ffee", [step("update", "page")])
    after = shared_view.press(site("/plans/c0ffee"), "approve", comment="ticket\r\n7")
    assert fleet.annotations("site") == {"approved-plan": "c0ffee by admin\nticket 7"}
    assert 'Approved by admin (unverified): "ticket 7".' in after.text
    assert after.why_disabled("approve") == "the plan is approved already"


def test_a_destructive_plan_is_approved_only_after_a_question_that_names_its_steps(
    shared_view, fleet, site
):
    fleet.propose("site", "c0ffee", [step("delete", "bucket"), step("update", "page")])
    question = shared_view.press(site("/plans/c0ffee?op=update"), "approve", comment="fine")
    assert "These steps are destructive delete bucket a:b:File destructive Comment" in question.text
    assert ">fine</textarea>" in question.body
    assert ">fine</textarea>" in shared_view.send(question.links[-1]).body
    assert fleet.annotations("site") == {}
    shared_view.press(question, "approve")
    assert fleet.annotations("site") == {"approved-plan": "c0ffee by admin"}


@pytest.mark.parametrize("action", ["approve", "reject"])
def test_a_plan_that_has_changed_meanwhile_is_not_decided(shared_view, fleet, site, action):
    fleet.propose("site", "c0ffee", [step("update", "page")])
    on_screen = site("/plans/c0ffee")
    fleet.propose("site", "d00d", [step("update", "other")])

    after = shared_view.press(on_screen, action, comment="my words")
    assert fleet.annotations("site") == {}
    assert "Nothing was done" in after.text
    assert "This is no longer the Stack's plan" in after.text
    assert ("page" in after.text, "other" in after.text, "my words" in after.text) == (
        True,
        False,
        True,
    )
    assert "its plan is now d00d" in after.why_disabled(action)
    assert f"{shared_view.root}/stacks/{fleet.name}/site/plans/d00d" in after.links


def test_a_plan_that_changes_during_the_question_is_not_approved(shared_view, fleet, site):
    fleet.propose("site", "c0ffee", [step("delete", "bucket")])
    question = shared_view.press(site("/plans/c0ffee"), "approve")
    fleet.propose("site", "d00d", [step("delete", "database")])
    assert "Nothing was done" in shared_view.press(question, "approve").text
    assert fleet.annotations("site") == {}


def test_a_plan_is_not_approved_while_an_edit_may_outdate_it(shared_view, fleet, site):
    fleet.propose("site", "c0ffee", [step("update", "page")])
    on_screen = site("/plans/c0ffee")
    fleet.cluster.call("PATCH", f"{fleet.path}/stacks/site", {"spec": {"refresh": True}})
    assert "may be outdated" in shared_view.press(on_screen, "approve").text
    assert fleet.annotations("site") == {}


def test_overriding_a_window_is_its_own_action_and_asks(shared_view, fleet, site):
    fleet.propose("site", "c0ffee", [step("update", "page")], closedWindow=WINDOW)
    question = shared_view.press(site("/plans/c0ffee"), "override")
    assert "in spite of the window holiday" in question.text
    shared_view.press(question, "override")
    assert fleet.annotations("site") == {"approved-plan": "c0ffee override by admin"}


def test_a_comment_that_is_too_long_is_given_back(shared_view, fleet, site):
    fleet.propose("site", "c0ffee", [step("update", "page")])
    after = shared_view.press(site("/plans/c0ffee"), "approve", comment="a" * 501)
    assert ("more than 500 characters" in after.text, "a" * 501 in after.text) == (True, True)
    assert fleet.annotations("site") == {}


def test_reconcile_asks_and_may_refresh_first(shared_view, fleet, site):
    question = shared_view.press(site(), "reconcile")
    assert ("deletes resources" in question.text, fleet.annotations("site")) == (True, {})
    shared_view.press(question, "reconcile", option="on")
    assert set(fleet.annotations("site")) == {"reconciliation-request", "refresh-request"}


def test_a_drift_check_is_requested_without_a_question(shared_view, fleet, site):
    assert "A drift check is requested" in shared_view.press(site(), "drift").text
    assert set(fleet.annotations("site")) == {"drift-request"}


def test_a_drift_check_asks_if_it_may_start_a_correction(shared_view, fleet):
    fleet.add(
        "site", programRef={"name": "site"}, driftDetection={"interval": "1h", "correct": True}
    )
    question = shared_view.press(shared_view.page(f"/stacks/{fleet.name}/site"), "drift")
    assert ("an update undoes" in question.text, fleet.annotations("site")) == (True, {})


def test_a_plan_that_has_run_and_waits_again_can_be_approved(fleet, site, shared_view):
    fleet.record("site", "up-1", plan="c0ffee", labels=fleet.owner_label("site"))
    fleet.propose("site", "c0ffee", [step("update", "page")])
    page = shared_view.when(f"/stacks/{fleet.name}/site/plans/c0ffee", "up-1")
    assert page.why_disabled("approve") is None


def test_a_suspended_stack_offers_to_resume_and_says_why_it_cannot_run(shared_view, fleet, site):
    suspended = shared_view.press(site(), "suspend")
    assert "is suspended" in suspended.why_disabled("reconcile")
    shared_view.press(shared_view.press(suspended, "resume"), "resume")
    assert "suspend" not in fleet.get("site")["spec"]


def test_only_the_run_that_was_on_the_screen_is_cancelled(shared_view, fleet, site):
    fleet.set_status("site", running("up-1"))
    question = shared_view.press(site(), "cancel")
    fleet.set_status("site", running("up-2"))
    assert "up-1 is no longer in progress" in shared_view.press(question, "cancel").text
    assert fleet.annotations("site") == {}
    shared_view.press(shared_view.press(site("/runs/up-2"), "cancel"), "cancel", option="on")
    assert fleet.annotations("site") == {"cancel-run": "up-2 force"}


def test_a_new_stack_of_the_same_name_is_left_alone(shared_view, fleet, site):
    on_screen = site()
    fleet.delete("site")
    fleet.add("site")
    assert "another Stack now has its name" in shared_view.press(on_screen, "suspend").text
    assert "suspend" not in fleet.get("site")["spec"]


def test_a_programs_stack_says_why_it_cannot_be_rolled_back(site):
    assert "Apply its earlier manifest" in site().why_disabled("rollback")


def test_a_rollback_offers_each_earlier_commit_once(shared_view, fleet):
    last = {"state": "succeeded", "lastSuccessfulCommit": "c" * 40, "lastResyncTime": ago(0)}
    fleet.add(
        "site", ready(lastUpdate=last), projectRepo="https://127.0.0.1:1/a.git", branch="main"
    )
    own = fleet.owner_label("site")
    for number, digit in enumerate("abbc"):
        fleet.record("site", f"up-{number}", hours=9 - number, commit=digit * 40, labels=own)
    fleet.record("site", "up-4", state="failed", commit="d" * 40, labels=own)
    fleet.record("site", "up-of-an-earlier-namesake", commit="e" * 40)
    shared_view.when(f"/stacks/{fleet.name}/site", "namesake")
    question = shared_view.press(shared_view.page(f"/stacks/{fleet.name}/site"), "rollback")
    choices = [each["value"] for _, each in question.elements if each.get("type") == "radio"]
    assert choices == ["b" * 40, "a" * 40]


@pytest.mark.parametrize("action", ["withdraw-rollback", "end-rollback"])
def test_a_rollback_that_another_person_has_asked_for_since_is_left_alone(
    shared_view, fleet, site, action
):
    def request(value):
        changes = {"metadata": {"annotations": {"pulumi.com/rollback": value}}}
        fleet.cluster.call("PATCH", f"{fleet.path}/stacks/site", changes)

    first = "a" * 40
    request(first)
    if action == "end-rollback":
        in_effect = {"request": first, "commit": first, "insteadOf": "c" * 40}
        fleet.set_status("site", {"rollback": in_effect, "lastRollbackRequest": first})
    on_screen = site()
    assert on_screen.why_disabled(action) is None
    request("b" * 40)
    assert "Nothing was done" in shared_view.press(on_screen, action, confirmed="yes").text
    assert fleet.annotations("site") == {"rollback": "b" * 40}
