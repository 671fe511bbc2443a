"""The list of plans that wait, and what a plan says of the decisions on it."""

import json

from tests.support.fleet import with_plan


def test_the_list_leaves_out_a_rejected_plan(company):
    (row,) = company.web.rows("plan")
    assert (row["STACK"], row["PLAN"], row["WAITED"]) == ("cdn", "c0ffee", "3h")
    assert row["CHANGES"] == "1 to delete"


def test_the_list_of_all_namespaces_starts_with_the_longest_wait(company):
    listed = json.loads(company.web.flumi("plan", "-A", "-ojson").stdout)
    ours = [each for each in listed if each["id"] in ("c0ffee", "d00d")]
    assert [(each["stack"], each["state"]) for each in ours] == [
        (f"{company.data.name}/db", "AwaitingWindow"),
        (f"{company.web.name}/cdn", "AwaitingApproval"),
    ]


def test_a_list_in_markdown_says_what_each_plan_waits_for(company):
    text = company.web.flumi("plan", "-A", "-l", company.selector, "-omarkdown").stdout
    assert text == (
        f"- Plan `d00d` of Stack `{company.data.name}/db` has waited 5h for approval and the"
        " window `holiday`: `1 to delete`.\n"
    )


def test_stacks_without_a_waiting_plan_give_an_empty_list(company):
    done = company.web.flumi("plan", "site", "dns", "-ojson")
    assert json.loads(done.stdout) == []
    assert done.stderr.startswith("no plan waits")


def test_a_rejected_plan_says_so_and_offers_no_approval(company):
    assert "flumi approve" in company.web.flumi("plan", "cdn").stdout
    text = company.web.flumi("plan", "dns").stdout
    assert "It never runs, because it is rejected." in text
    assert "flumi approve" not in text
    value = json.loads(company.web.flumi("plan", "dns", "-ojson").stdout)
    assert (value["rejected"], value["needsApproval"]) == (True, False)


def test_an_approved_plan_that_a_window_holds_names_both(fleet):
    fleet.add("db", with_plan("AwaitingWindow", "d00d", closedWindow={"name": "Freeze/all"}))
    fleet.namespace.kubectl("annotate", "stack/db", "pulumi.com/approved-plan=d00d by carol")
    text = fleet.flumi("plan", "db").stdout
    assert "Approved by carol (unverified)." in text
    assert "The window Freeze/all holds it until further notice." in text
    assert "flumi approve" not in text


def test_a_run_shows_its_approver_with_the_comment_as_text(company):
    text = company.web.flumi("plan", "site", "--run=up-3").stdout
    assert 'Approved by alice: "agreed \\x1b[2J with the DBAs".' in text
    assert "The approval has overridden the window holiday." in text
