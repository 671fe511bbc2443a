"""The web view with a whole fleet, with a very large plan, and with a log at its limit."""

import statistics
import time
from functools import partial

from agent.engine.run_log import RunLog
from benchmarks.figures import Figure, alternately, ratio, seconds_of
from benchmarks.fleet import API, seed
from tests.support.browser import chromium, signed_in_tab
from tests.support.fleet import Fleet, step
from tests.support.web_view import running_view

CHANGE_SECONDS = 2
STEPS = 2000
_NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
_LONGEST_PAUSE = """milliseconds => new Promise(done => {
  let longest = 50; // Chromium reports no shorter task.
  new PerformanceObserver(tasks => {
    for (const task of tasks.getEntries()) longest = Math.max(longest, task.duration);
  }).observe({type: "longtask"});
  setTimeout(() => done(longest), milliseconds);
})"""


def _until_painted(tab, work):
    return seconds_of(lambda: (work(), tab.evaluate(_NEXT_FRAME)))


def _until_shown(tab, selector, words):
    """Playwright's own assertions would look only once a second."""
    shown = "([selector, words]) => document.querySelector(selector)?.textContent.includes(words)"
    while not tab.evaluate(shown, [selector, words]):
        tab.evaluate(_NEXT_FRAME)


def overview(cluster, count=1000):
    seed(cluster, count)
    env = cluster.sandbox.environment

    def seconds_to_answer(view):
        started = time.perf_counter()
        body = view.download("/")
        seconds = time.perf_counter() - started
        assert body.count(b'<tr id="stack-') == count
        return seconds

    def first_answer():
        with running_view(env=env) as new:
            return seconds_to_answer(new.sign_in())

    kubectl = partial(seconds_of, partial(cluster.kubectl, "get", "stacks", "-A"))
    with running_view(env=env) as view:
        later_answer = partial(seconds_to_answer, view.sign_in())
        baseline, first, later = alternately(9, kubectl, first_answer, later_answer)
        against = f"with {count:,} Stacks, against `kubectl get stacks -A`"
        yield ratio(f"The overview's first answer {against}", first, baseline, at_most=1)
        yield ratio(f"Its later answers {against}", later, baseline, at_most=1)
        with chromium() as browser, signed_in_tab(browser, view) as tab:
            loading = statistics.median(_until_painted(tab, tab.reload) for _ in range(5))
            yield ratio(f"Loading and painting it {against}", loading, baseline)
            slowest = max(_seconds_to_show_changes(cluster, tab))
            work = f"The slowest of 20 changes to show in the browser, against {CHANGE_SECONDS} s"
            yield ratio(work, slowest, CHANGE_SECONDS, at_most=1)


def _seconds_to_show_changes(cluster, tab):
    """Each change is made just after an update of the page, and so waits longest for the next."""
    for stack in cluster.call("GET", f"{API}/stacks?limit=20")["items"]:
        metadata = stack["metadata"]
        path = f"{API}/namespaces/{metadata['namespace']}/stacks/{metadata['name']}"
        started = time.perf_counter()
        cluster.call("PATCH", path, {"spec": {"suspend": True}})
        _until_shown(tab, f"#stack-{metadata['uid']}", "Pending")
        yield time.perf_counter() - started


def large_plan(cluster):
    fleet = Fleet(cluster.namespace())
    log = RunLog()
    for number in range(20_000):
        log.add(f" ~  a:b:File page-{number} updated (0.01s) [diff: ~content]")
    for name, number, text in (("small", 20, "a line\n"), ("large", STEPS, log.text())):
        steps = [step("update", f"page-{n}", f"old {n}", f"new {n}") for n in range(number)]
        fleet.add(name)
        fleet.propose(name, name, steps, log=text)

    with (
        running_view(env=fleet.env) as view,
        chromium() as browser,
        signed_in_tab(browser, view) as tab,
    ):

        def load(name):
            url = view.url(f"/stacks/{fleet.name}/{name}/plans/{name}")
            return _until_painted(tab, partial(tab.goto, url))

        small, large = alternately(5, partial(load, "small"), partial(load, "large"))
        assert tab.locator(".step").count() == STEPS
        work = f"Loading {STEPS:,} steps and a log of {len(log.text()) // 1024} KiB"
        yield ratio(f"{work}, against 20 steps and one line", large, small)
        unfold = partial(tab.evaluate, "document.querySelector('[data-unfold=true]').click()")
        yield Figure("Unfolding all of them", f"{_until_painted(tab, unfold):.2f} s")

        fleet.cluster.call("PATCH", f"{fleet.path}/stacks/large", {"spec": {"refresh": True}})
        pause = tab.evaluate(_LONGEST_PAUSE, 5000)
        _until_shown(tab, "#about", "Pending")
        yield Figure(
            "An update of that page pauses the browser for at most", f"{pause / 1000:.2f} s"
        )

        def search():
            tab.fill("#search", "page-1999")
            _until_shown(tab, "#filtered", f"hides {STEPS - 1}")

        yield Figure("Filtering them", f"{_until_painted(tab, search):.2f} s")
