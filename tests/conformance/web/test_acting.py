"""Every page and action in a real browser, with a real manager and Pulumi."""

import pytest
from playwright.sync_api import expect

from flumi.sandbox.sandbox import Sandbox
from tests.support.browser import accessibility_faults
from tests.support.cluster import unique
from tests.support.git import GitHost
from tests.support.previews import deployed, files_project, poll_now
from tests.support.screenshot import deploy_platform, open_waiting_plan

pytestmark = pytest.mark.timeout(600)


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def press_and_confirm(tab, name, question):
    press(tab, name)
    expect(tab.locator("#question")).to_contain_text(question)
    assert accessibility_faults(tab) == []
    press(tab, name)


def follow(tab, name):
    tab.get_by_role("link", name=name).first.click()


def sees(tab, words):
    expect(tab.locator("main")).to_contain_text(words)


def tab_to(tab, name):
    """Move the focus with the keyboard alone, until it is on that button."""
    for _ in range(40):
        tab.keyboard.press("Tab")
        if tab.evaluate("document.activeElement.closest('button')?.innerText") == name:
            return
    raise AssertionError(f"the keyboard does not reach {name}")


@pytest.fixture
def platform(tools, tmp_path, cleanup):
    sandbox = cleanup.enter_context(Sandbox(tools))
    deploy_platform(sandbox, tmp_path)
    return sandbox


@pytest.fixture
def open_stack(open_view, stacks):
    def start(name):
        view, tab = open_view("-n", stacks.namespace.name, env=stacks.env)
        tab.goto(view.url(f"/stacks/{stacks.namespace.name}/{name}"))
        return tab

    return start


def test_the_platform_example_is_read_approved_and_repaired(platform, open_view, tmp_path):
    _, tab = open_view(env=platform.environment)
    assert accessibility_faults(tab) == []
    open_waiting_plan(tab)
    sees(tab, "+ range = 10.3.0.0/16")
    assert accessibility_faults(tab) == []
    tab.get_by_role("textbox").fill("agreed")
    tab_to(tab, "Approve")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    sees(tab, "replace network")
    assert not (tmp_path / "production/vpc.conf").exists()
    tab_to(tab, "Approve")
    tab.keyboard.press("Enter")
    expect(tab.get_by_text("The run of this plan")).to_contain_text("succeeded")
    assert "ipv6 = true" in (tmp_path / "production/vpc.conf").read_text()
    follow(tab, "up-")
    sees(tab, 'Approved by admin (unverified): "agreed".')
    assert accessibility_faults(tab) == []

    follow(tab, "Graph")
    assert accessibility_faults(tab) == []
    tab.get_by_role("combobox").select_option("staging")
    expect(tab.locator("svg a")).to_have_count(6)
    follow(tab, "Program database: Ready")
    sees(tab, "curl -fsS")
    assert accessibility_faults(tab) == []
    follow(tab, "staging/database")
    sees(tab, "[secret]")
    assert "secret-for-staging" not in tab.content()

    follow(tab, "Overview")
    follow(tab, "See the drift of staging/network")
    sees(tab, "debug = true")
    tab.get_by_role("link", name="network", exact=True).click()
    assert accessibility_faults(tab) == []
    press(tab, "Reconcile")
    tab.get_by_role("checkbox").check()
    press(tab, "Reconcile")
    expect(tab.locator("#head")).to_contain_text("Ready")
    expect(tab.locator("#head")).not_to_contain_text("Drifted")
    assert "debug" not in (tmp_path / "staging/network.conf").read_text()
    (tmp_path / "staging/network.conf").unlink()
    press(tab, "Check drift")
    expect(tab.locator("#drift")).to_contain_text("1 gone")


def test_a_runs_log_is_live_and_the_run_is_cancelled(stacks, open_stack):
    program, gate = stacks.waiting_program()
    name = stacks.create(program, suspend=True)
    tab = open_stack(name)
    press_and_confirm(tab, "Resume", "This starts any run")
    follow(tab, "Follow up-")
    with gate.reached():
        expect(tab.locator("#log")).to_contain_text("File first created")
        expect(tab.locator("#log")).to_contain_text("Live")
        assert accessibility_faults(tab) == []
        press_and_confirm(tab, "Cancel the run", "This interrupts the run up-")
        expect(tab.locator("#cause")).to_contain_text("interrupt")
    expect(tab.locator("#cause")).to_contain_text("Cancelled:")
    press(tab, "Suspend")
    expect(tab.get_by_role("button", name="Reconcile")).to_be_disabled()
    follow(tab, "up-")
    sees(tab, "The run did not reach its end")


def test_a_live_log_is_followed_to_its_last_line(stacks, open_stack):
    program, gate = stacks.waiting_program()
    tab = open_stack(stacks.create(program))
    tab.set_viewport_size({"width": 1280, "height": 100})
    follow(tab, "Follow up-")
    with gate.reached():
        expect(tab.locator("#log")).to_contain_text("File first created")
    expect(tab.locator("#log header")).to_contain_text("succeeded")
    above_and_below = "log => [log.scrollTop, log.scrollHeight - log.scrollTop - log.clientHeight]"
    above, below = tab.locator(".log").evaluate(above_and_below)
    assert (above > 0, below < 2) == (True, True)


def test_one_plan_is_rejected_and_the_next_overrides_a_window(stacks, open_stack):
    program = stacks.program()
    freeze = {"name": "holiday", "type": "Deny", "start": "2020-01-01", "end": "2099-01-01"}
    name = stacks.create(program, approval="Always", windows=[freeze])
    tab = open_stack(name)
    follow(tab, "Read the plan")
    tab.get_by_role("textbox").fill("wrong text")
    press(tab, "Reject")
    sees(tab, "It never runs, because it is rejected by admin")
    expect(tab.get_by_role("button", name="Approve")).to_have_count(0)

    stacks.rewrite(program, "two")
    follow(tab, name)
    follow(tab, "Read the plan")
    press(tab, "Approve")
    press_and_confirm(tab, "Override the window", "in spite of the window holiday")
    expect(tab.get_by_text("The run of this plan")).to_contain_text("succeeded")
    assert stacks.content(program) == "two"


def test_a_preview_is_approved_early_and_its_merge_is_rolled_back(
    stacks, open_stack, tmp_path, cleanup
):
    repository = GitHost(tmp_path / "git", cleanup).repository()
    project = unique("project")
    good = repository.commit({"Pulumi.yaml": files_project(project, tmp_path, a="good")})
    repository.git("checkout", "-b", "feature")
    bad = repository.commit({"Pulumi.yaml": files_project(project, tmp_path, a="bad")})
    repository.git("checkout", "main")
    name = stacks.create(projectRepo=repository.url, branch="main")
    stacks.ready(name)
    stacks.edit(name, approval="Always", pullRequests={"sameCredentials": True})
    stacks.when(name, lambda obj: obj["status"]["state"] == "Ready")
    preview = {"apiVersion": "pulumi.com/v1", "kind": "StackPreview", "metadata": {"name": name}}
    preview["spec"] = {"stack": name, "revision": "feature"}
    stacks.cluster.call("POST", stacks.path.replace("/stacks", "/stackpreviews"), preview)

    tab = open_stack(name)
    tab.locator("#previews").get_by_role("link", name="1 to update").click()
    for button in ("Approve before the merge", "Withdraw the approval", "Approve before the merge"):
        press(tab, button)
    expect(tab.get_by_role("button", name="Withdraw the approval")).to_be_enabled()
    repository.git("merge", "feature")
    poll_now(stacks, name)
    expect(tab.get_by_text("The run of this plan")).to_contain_text("succeeded")
    deployed(stacks, name, bad)

    def propose_rollback():
        press(tab, "Roll back")
        tab.get_by_role("radio", name=good[:12]).check()
        assert accessibility_faults(tab) == []
        press(tab, "Roll back")

    follow(tab, name)
    propose_rollback()
    press(tab, "Withdraw the rollback")
    stacks.when(name, lambda obj: "proposedRollback" not in obj["status"])
    propose_rollback()
    follow(tab, "Read the plan")
    assert stacks.content("a") == "bad"
    press_and_confirm(tab, "Approve", f"It rolls the Stack back to {good[:12]}")
    deployed(stacks, name, good)
    assert stacks.content("a") == "good"
    follow(tab, name)
    press_and_confirm(tab, "End the rollback", f"has undone {bad[:12]}")
    assert stacks.plan(name)["commit"] == bad
