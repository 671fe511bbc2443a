"""What each page shows, on Stacks whose status the test has written."""

import json
import re
from urllib.parse import urlencode

import pytest

from tests.support.cluster import unique
from tests.support.commands import run
from tests.support.fleet import Fleet, ago, packed, ready, status_with, step, with_plan

URN = "urn:pulumi:dev::app::a:b:File::"


def names_listed(page):
    table = page.body.partition('id="stacks"')[2]
    return re.findall(r'href="[^"]*/stacks/[^/]+/([^"/]+)"', table)


def test_the_overview_has_what_needs_a_person_first_and_filters_by_its_address(start_view, fleet):
    fleet.add("calm", labels={"team": "blue"})
    fleet.add("edited", ready(drift={"counts": {"delete": 1}, "time": ago(1), "run": "drift-1"}))
    fleet.add("locked", status_with("UpdateConflict", holds="Stalled"))
    fleet.add("new", with_plan("AwaitingApproval", "c0ffee", hours=1))
    fleet.add("old", with_plan("AwaitingApproval", "d00d", hours=3))
    view = start_view("-n", fleet.name)

    page = view.page("/")
    order = [
        "Plans that wait 2",
        "/old",
        "3h ago",
        "/new",
        "Failures 1",
        "/locked",
        "Drift 1",
        "1 gone",
        "Stacks 5",
    ]
    positions = [page.text.index(words) for words in order]
    assert positions == sorted(positions)
    assert f"{view.root}/stacks/{fleet.name}/old/plans/d00d" in page.links
    assert names_listed(page) == ["calm", "edited", "locked", "new", "old"]
    assert names_listed(view.page("/?state=Stalled,Drifted")) == ["edited", "locked"]
    assert names_listed(view.page("/?q=TEAM%3Dblue+program/site")) == ["calm"]
    assert "No Stack matches" in view.page("/?namespace=other").text


def test_the_overview_follows_changes_and_an_unchanged_page_is_not_sent_again(start_view, fleet):
    view = start_view("-n", fleet.name)
    empty = view.page("/")
    assert f"There is no Stack in namespace {fleet.name}" in empty.text
    assert view.send(f"{view.root}/", If_None_Match=empty.headers["ETag"]).status == 304
    fleet.add("site")
    view.when("/", "Nothing needs a person")
    assert view.send(f"{view.root}/", If_None_Match=empty.headers["ETag"]).status == 200
    fleet.delete("site")
    view.when("/", "There is no Stack")


def test_a_stack_shows_its_cause_advice_outputs_runs_and_resources(shared_view, fleet):
    outputs = {"site": "https://site.invalid/a", "plain": "http://site.invalid", "ports": [80]}
    fleet.add("site", status_with("UpdateConflict", holds="Stalled", outputs=outputs))
    labels = fleet.owner_label("site") | {"pulumi.com/lists-resources": "true"}
    resources = packed(json.dumps([[URN + "top", ""], [URN + "below", URN + "top"]]))
    approver = {"name": "alice", "verified": True}
    fleet.record("site", "up-1", labels=labels, resources=resources, approvedBy=approver)

    page = shared_view.when(f"/stacks/{fleet.name}/site", "alice")
    assert "If you are sure that it is dead, run <code>flumi unlock</code>." in page.body
    assert "top a:b:File └── below a:b:File" in page.text
    assert "ports [80]" in page.text
    assert [link for link in page.links if "invalid" in link] == ["https://site.invalid/a"]
    assert f"{shared_view.root}/programs/{fleet.name}/site" in page.links


def test_a_plan_has_its_destructive_steps_first_and_says_what_a_filter_hides(shared_view, fleet):
    fleet.add("site")
    steps = [step("update", "page", new="needle"), step("delete", "bucket")]
    fleet.propose("site", "c0ffee", steps, log="Previewing update\n")
    path = f"/stacks/{fleet.name}/site/plans/c0ffee"

    text = shared_view.page(path).text
    assert text.index("delete bucket a:b:File destructive") < text.index("update page")
    assert '- content: "one" + content: "needle"' in text
    assert "Previewing update" in text
    for query in ("q=NEEDLE", "op=update"):
        text = shared_view.page(f"{path}?{query}").text
        assert ("page" in text, "bucket" in text) == (True, False)
        assert "The filter hides 1 of 2 steps" in text


def test_a_plan_is_compared_with_the_one_whose_approval_is_void(shared_view, fleet):
    fleet.add("site")
    fleet.propose("site", "c0ffee", [step("update", "page")])
    fleet.flumi("approve", "site", "c0ffee", "--no-wait")
    fleet.propose("site", "d00d", [step("update", "page"), step("delete", "bucket")])
    text = shared_view.page(f"/stacks/{fleet.name}/site/plans/d00d").text
    assert "plan c0ffee is void. Steps that it did not have: delete bucket" in text


def test_a_plan_whose_run_has_no_name_is_shown_from_the_status(shared_view, fleet):
    status = with_plan("AwaitingApproval", "c0ffee")
    status["plan"]["run"] = ""
    fleet.add("site", status)
    assert "1 to delete" in shared_view.page(f"/stacks/{fleet.name}/site/plans/c0ffee").text


def test_a_program_outside_the_views_namespace_names_its_stacks(start_view, fleet):
    fleet.namespace.create("site", program={"outputs": {"a": "1"}})
    fleet.add("user")
    page = start_view("-n", "default").page(f"/programs/{fleet.name}/site")
    assert f"Stacks that use it {fleet.name}/user" in page.text


def test_a_deleted_stack_leads_to_its_records_and_comes_back(shared_view, fleet):
    approver = {"name": "alice", "verified": True, "comment": "ticket 7"}
    fleet.record("site", "destroy-1", log="1 deleted\n", approvedBy=approver)
    path = f"/stacks/{fleet.name}/site"
    gone = shared_view.when(path, "destroy-1")
    assert (gone.status, "It has been deleted" in gone.text) == (404, True)
    assert "destroy-1" in shared_view.page(f"{path}/plans/c0ffee", status=404).text
    run = shared_view.page(f"{path}/runs/destroy-1").text
    assert 'Approved by alice: "ticket 7".' in run
    assert "1 deleted" in run
    fleet.add("site")
    assert shared_view.page(path).buttons


def test_a_programs_curl_line_downloads_the_files_that_it_shows(shared_view, manager, served):
    name, artifact = served.publish(files={"notes/a.txt": "the file's text"})
    Fleet(served).add(user := unique("user"), programRef={"name": name})
    page = shared_view.when(f"/programs/{served.name}/{name}", user)
    assert all(artifact[field] in page.text for field in ("url", "digest", "revision"))
    (curl,) = re.findall(r"curl .*? \| tar -xzO", page.text)
    project, _, rest = run("bash", "-ec", curl).stdout.partition("the file's text")
    assert (f"Pulumi.yaml {' '.join(project.split())}" in page.text, rest) == (True, "")
    assert "notes/a.txt the file's text" in page.text


def test_the_graph_labels_and_links_sources_and_stacks(shared_view, manager, served):
    program, _ = served.publish()
    fleet = Fleet(served)
    first = unique("first")
    then = unique("then")
    fleet.add(first, programRef={"name": program})
    needs = [{"name": first}, {"name": "absent"}]
    fleet.add(
        then, with_plan("AwaitingApproval", "1"), programRef={"name": "lost"}, prerequisites=needs
    )
    fleet.add(unique("git"), projectRepo="https://127.0.0.1:1/infra.git", branch="main")

    shared_view.when(f"/graph?namespace={served.name}", "Git repository 127.0.0.1")
    page = shared_view.when(f"/graph?namespace={served.name}", f"Program {program}: Ready")
    for label in ("Program lost: Missing", "Stack absent: Missing", f"{then}: AwaitingApproval"):
        assert label in page.text
    wanted = {f"/programs/{served.name}/{program}", f"/stacks/{served.name}/{first}"}
    assert wanted <= {link.removeprefix(shared_view.root) for link in page.links}


@pytest.mark.parametrize(
    "path",
    [
        "/none",
        "/stacks/Not_Valid/a",
        "/stacks/default/a%2Fstatus",
        "/stacks/default/a/runs/up-1",
        "/stacks/default/a/actions/none",
        "/programs/default/a",
    ],
)
def test_an_address_of_nothing_gets_a_page_that_says_so(shared_view, path):
    assert "This page cannot be shown" in shared_view.page(path, status=404).text


def pages_full_of(text, view, fleet, name):
    """Put the text in every field that a user or a program writes, and return each page."""
    person = {"name": text, "verified": True, "comment": text}
    listed = {"op": text, "urn": URN + text, "properties": [text], "effects": [text]}
    fleet.add(name, programRef={"name": text}, prerequisites=[{"name": text}], stack=text)
    fleet.namespace.create(name, program={"outputs": {"a": "1"}}, files={"a.txt": text})
    artifact = {"url": "http://127.0.0.1:1/" + text, "revision": text, "path": text}
    artifact |= {"digest": f"sha256:{'0' * 64}", "lastUpdateTime": ago(1)}
    fleet.namespace.patch(name, "status", status={"artifact": artifact})
    record = {"cause": text, "commit": text, "approvedBy": person, "message": text, "reason": text}
    record["violations"] = [{"pack": text, "policy": text, "level": text, "message": text}]
    status = status_with("AwaitingApproval", outputs={text: text, "list": [text]})
    status["conditions"][0]["message"] = text
    status["lastUpdate"] = {"permalink": text, "lastSuccessfulCommit": text}
    status["drift"] = {"counts": {text: 1}, "resources": [listed], "error": text, "time": ago(1)}
    status["closedWindow"] = {"name": text}
    changes = [step("delete", text, old=text, new=text)]
    fleet.propose(name, name, changes, log=text, record=record, **status)

    stack = f"/stacks/{fleet.name}/{name}"
    search = urlencode({"namespace": fleet.name, "q": text})
    view.when(stack, f"plan-{name}")
    plan = view.page(f"{stack}/plans/{name}")
    pages = [plan, view.press(plan, "override", comment=text)]
    pages.append(view.when(f"/?namespace={fleet.name}", f"{fleet.name}/{name}"))
    others = [stack, f"{stack}/runs/plan-{name}", f"/programs/{fleet.name}/{name}"]
    return [*pages, *map(view.page, [*others, f"/graph?{search}"])]


def test_users_text_stays_text_on_every_page(start_view, cluster):
    def markup_of(text):
        fleet = Fleet(cluster.namespace())
        pages = pages_full_of(text, start_view("-n", fleet.name), fleet, "site")
        assert all(text[-6:] in page.text for page in pages)
        assert all(page.text.isprintable() for page in pages)
        assert all(link[0] in "/#" for page in pages for link in page.links)
        return [[(tag, *attributes) for tag, attributes in page.elements] for page in pages]

    hostile = "javascript:\u202e\x1b\"'></textarea><img src=x onerror=a>&lt;marker"
    assert markup_of(hostile) == markup_of("marker")


def test_loading_a_page_reads_a_record_once_and_loading_it_again_reads_it_anew(
    start_view, fleet, link
):
    fleet.record("site", "up-1", log="a line\n")
    view = start_view(f"--kubeconfig={link.kubeconfig}")
    path = f"/stacks/{fleet.name}/site/runs/up-1"
    for reads in (1, 2):
        view.page(path)
        view.when(path, "a line")
        assert link.count("GET", "/stackruns/up-1") == reads
