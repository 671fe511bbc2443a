"""Pages in a real browser follow the cluster, and keep what their reader has done."""

import signal

import pytest
from playwright.sync_api import expect

from tests.support.browser import accessibility_faults
from tests.support.fleet import Fleet, status_with, step

STALLED = status_with("UpdateConflict", holds="Stalled")


@pytest.fixture
def fleet(namespace):
    return Fleet(namespace)


def test_the_overview_is_filtered_by_keyboard_and_its_address_can_be_reloaded(open_view, fleet):
    _, tab = open_view("-n", fleet.name, env=fleet.env)
    expect(tab.get_by_role("heading", name="There is no Stack")).to_be_visible()
    assert accessibility_faults(tab) == []
    for name in ("api", "web-a", "web-b"):
        fleet.add(name)
    rows = tab.locator("#stacks tbody tr")
    expect(rows).to_have_count(3)

    tab.keyboard.press("/")
    tab.keyboard.type("we")
    expect(rows).to_have_count(2)
    fleet.set_status("web-b", STALLED)
    expect(tab.get_by_role("heading", name="Failures")).to_be_visible()
    tab.keyboard.type("b")
    tab.wait_for_url("**/?q=web")
    tab.keyboard.press("Tab")
    tab.keyboard.press("Space")
    expect(rows).to_have_count(1)
    assert tab.url.endswith("?q=web&state=Stalled")
    tab.reload()
    expect(rows).to_contain_text(["web-b"])
    expect(tab.get_by_role("searchbox")).to_have_value("web")


def test_a_plan_that_is_replaced_stays_on_the_screen_with_the_readers_comment(open_view, fleet):
    fleet.add("site")
    fleet.propose("site", "c0ffee", [step("update", f"page-{number}") for number in range(60)])
    view, tab = open_view("-n", fleet.name, env=fleet.env)
    tab.goto(view.url(f"/stacks/{fleet.name}/site/plans/c0ffee"))
    unfolded = tab.locator("#steps details[open]")
    expect(unfolded).to_have_count(40)
    tab.get_by_role("button", name="Unfold all").click()
    expect(unfolded).to_have_count(60)
    tab.get_by_role("button", name="Fold all", exact=True).click()
    tab.get_by_text("page-59").click()
    comment = tab.get_by_role("textbox")
    comment.fill("half a ")
    place = comment.bounding_box()

    fleet.propose("site", "d00d", [step("delete", "database")])
    expect(tab.get_by_role("button", name="Approve")).to_be_disabled()
    tab.keyboard.type("thought")
    expect(comment).to_have_value("half a thought")
    expect(unfolded).to_contain_text(["page-59"])
    expect(tab.get_by_role("link", name="Read the new plan")).to_be_in_viewport()
    assert comment.bounding_box()["y"] == pytest.approx(place["y"], abs=1)
    assert accessibility_faults(tab) == []
    tab.get_by_role("link", name="Read the new plan: 1 to delete").click()
    tab.get_by_role("searchbox").fill("nothing")
    expect(tab.get_by_text("The filter hides 1 of 1 steps")).to_be_visible()


def test_a_filter_that_is_typed_while_the_page_loads_is_applied(open_view, fleet):
    fleet.add("site")
    fleet.propose("site", "c0ffee", [step("update", "page"), step("delete", "database")])
    view, tab = open_view("-n", fleet.name, env=fleet.env)
    held = []
    tab.route("**/live.js*", lambda route: held.append(route))
    tab.goto(view.url(f"/stacks/{fleet.name}/site/plans/c0ffee"), wait_until="commit")
    tab.get_by_role("searchbox").fill("database")
    tab.wait_for_url("**/c0ffee?q=database", wait_until="commit")

    (script,) = held
    script.continue_()
    expect(tab.get_by_text("The filter hides 1 of 2 steps")).to_be_visible()


def test_an_outage_replaces_the_page_and_gives_it_back_as_it_was(open_view, fleet, link):
    fleet.add("site")
    fleet.propose("site", "c0ffee", [step("update", f"page-{number}") for number in range(30)])
    view, tab = open_view("-n", fleet.name, f"--kubeconfig={link.kubeconfig}", env=fleet.env)
    tab.goto(view.url(f"/stacks/{fleet.name}/site/plans/c0ffee"))
    tab.get_by_role("textbox").fill("my words")
    scrolled = tab.evaluate("scrollY")
    assert scrolled > 1000

    link.blocked = "/"
    expect(tab.get_by_role("heading", name="The API server does not answer")).to_be_visible()
    expect(tab.get_by_text("page-1")).to_have_count(0)
    assert accessibility_faults(tab) == []
    link.blocked = None
    expect(tab.get_by_role("textbox")).to_have_value("my words")
    expect(tab.get_by_role("textbox")).to_be_focused()
    assert tab.evaluate("scrollY") == scrolled

    fleet.delete("site")
    expect(tab.get_by_text(f"Stack {fleet.name}/site does not exist")).to_be_visible()
    assert accessibility_faults(tab) == []


def test_a_page_that_gets_no_answer_says_that_it_is_old_and_takes_no_click(open_view, fleet):
    fleet.add("site")
    view, tab = open_view("-n", fleet.name, env=fleet.env)
    banner = tab.locator("#outdated")
    page = tab.locator("#page")
    tab.get_by_role("searchbox").focus()
    view.process.send_signal(signal.SIGSTOP)
    try:
        expect(banner).to_contain_text("This page is not current")
        expect(page).to_have_attribute("inert", "")
    finally:
        view.process.send_signal(signal.SIGCONT)
    expect(banner).to_be_empty()
    expect(tab.get_by_role("searchbox")).to_be_focused()

    view.process.send_signal(signal.SIGINT)
    expect(banner).to_contain_text("start it again")
    view.process.wait(30)


def test_a_second_press_sends_nothing_while_an_action_waits(open_view, fleet):
    fleet.add("site")
    fleet.propose("site", "c0ffee", [step("update", "page")])
    view, tab = open_view("-n", fleet.name, env=fleet.env)
    tab.goto(view.url(f"/stacks/{fleet.name}/site/plans/c0ffee"))
    press_twice = "button => { button.click(); setTimeout(() => button.click(), 300); }"
    tab.get_by_role("button", name="Reject").evaluate(press_twice)
    # No manager answers, so the first request waits until its time is up.
    expect(tab.locator("#notice")).to_contain_text("the request remains in effect")


def test_markup_that_arrives_in_an_update_stays_text(open_view, fleet):
    fleet.add("site")
    view, tab = open_view("-n", fleet.name, env=fleet.env)
    tab.goto(view.url(f"/stacks/{fleet.name}/site"))
    markup = "<img src=x onerror=alert(1)>"
    fleet.set_status("site", {"outputs": {"a": markup, "b": "javascript:alert(1)"}})
    expect(tab.locator("#outputs")).to_contain_text(markup)
    expect(tab.locator("#outputs :is(img, a)")).to_have_count(0)


def test_the_accessibility_check_finds_a_button_without_a_name(open_view, fleet):
    _, tab = open_view("-n", fleet.name, env=fleet.env)
    tab.evaluate("document.querySelector('main').append(document.createElement('button'))")
    assert "button-name" in {fault[2] for fault in accessibility_faults(tab)}
