"""What bare Pulumi deploys also deploys under approval, and nothing else does.

tests/conformance tells these stories again with the real Kubernetes provider.
"""

import json

import pytest

from tests.support.notes import FileNotes
from tests.support.policy_pack import POLICY_PACK

pytestmark = pytest.mark.long

VOLATILE = """
token = pulumi.Output.secret("FRESH-" + secrets.token_hex(8))
provider = provider_with(token)
now = datetime.datetime.now().isoformat(timespec="seconds")
note("login", token.apply(lambda text: f"{text}\\nFRESH-second-line"))
note("stamp", json.dumps({"time": now, "allow": open(ALLOWED).read()}), provider=provider)
pulumi.export("page", note("page", "a"))
"""


@pytest.fixture
def notes(stacks):
    return FileNotes(stacks)


def states_of(stacks, name):
    return [past["state"] for past in reversed(stacks.get(name)["status"]["history"])]


def warnings_about(stacks, name):
    events = stacks.cluster.call("GET", f"{stacks.namespace.core}/events")["items"]
    own = (event for event in events if event["involvedObject"]["name"] == name)
    return [event["message"] for event in own if event["type"] == "Warning"]


def test_times_and_tokens_are_let_through_and_the_value_beside_them_is_not(notes, stacks):
    allowed = stacks.folder / "allowed"
    allowed.write_text("10.0.0.0/8")
    name = notes.create_stack(f"ALLOWED = {str(allowed)!r}\n{VOLATILE}", approval="Always")
    first = stacks.plan(name)
    shown = stacks.flumi("plan", name).stdout
    assert f"+ {notes.text_property} (JSON) time: (volatile)" in shown
    assert f"+ {notes.text_property}: (secret, volatile)" in shown

    allowed.write_text("0.0.0.0/0")
    stacks.flumi("approve", name, first["id"], status=2)
    shown += stacks.flumi("plan", name).stdout
    assert '(JSON) allow: "10.0.0.0/8" => "0.0.0.0/0"' in shown
    assert notes.text("page") is None

    stacks.flumi("approve", name, stacks.plan(name)["id"])
    assert json.loads(notes.text("stamp"))["allow"] == "0.0.0.0/0"
    password = notes.text("login")

    # These changes need no approval now, so they deploy by themselves.
    stacks.edit(name, approval="Destructive", refresh=True)
    stacks.flumi("wait", name, status=notes.status_after_text_change)
    if notes.status_after_text_change:
        stacks.flumi("approve", name, stacks.plan(name)["id"])
    assert notes.text("login") != password
    assert (states_of(stacks, name), warnings_about(stacks, name)) == (["succeeded"] * 2, [])
    for record in stacks.records(name):
        shown += stacks.flumi("plan", name, f"--run={record['name']}").stdout
        shown += stacks.flumi("logs", name, f"--run={record['name']}").stdout
    assert "FRESH" not in shown


def test_a_resource_inside_apply_takes_another_round_and_no_failure(notes, stacks):
    body = 'note("zone", "a", place="{}").id.apply(lambda zone: note("record", zone))'
    name = notes.create_stack(body.format("zone-1"), approval="Destructive")
    stacks.flumi("wait", name)
    assert notes.text("record").endswith("zone-1")
    assert states_of(stacks, name) == ["stopped", "succeeded"]

    notes.rewrite(body.format("zone-2"))
    stacks.flumi("wait", name, status=2)
    assert "it is listed as a delete, but is kept" in stacks.flumi("plan", name).stdout
    waiting = stacks.flumi("approve", name, stacks.plan(name)["id"], status=2).stdout
    assert "The last run stopped before a step that its plan did not have" in waiting
    assert "(the old copy, which an earlier run has replaced)" in stacks.flumi("plan", name).stdout
    assert notes.text("zone-1") == "a"

    stacks.flumi("approve", name, stacks.plan(name)["id"])
    assert (notes.text("zone-1"), notes.text("record").endswith("zone-2")) == (None, True)
    assert states_of(stacks, name) == ["stopped", "succeeded"] * 2
    assert warnings_about(stacks, name) == []


def test_a_program_with_other_steps_each_time_says_so_and_gives_the_way_out(notes, stacks):
    name = notes.create_stack('note("job-" + secrets.token_hex(4), "a")', approval="Always")
    message = stacks.reason(name, "Unplannable")
    assert "only one preview would create" in message
    assert "set spec.approval to Never" in message
    assert stacks.pulumi_runs() == 0
    stacks.edit(name, approval="Never")
    stacks.ready(name)


def test_a_stack_from_the_cli_is_adopted_and_loses_nothing_unasked(notes, stacks):
    notes.deploy_by_hand('note("theirs", "precious")')
    name = notes.create_stack('note("ours", "a")')
    assert "has resources that flumi did not deploy" in stacks.reason(name, "AwaitingApproval")
    assert f'- {notes.text_property}: "precious"' in stacks.flumi("plan", name).stdout
    assert (notes.text("theirs"), notes.text("ours")) == ("precious", None)

    notes.rewrite('note("theirs", "precious")\nnote("ours", "a")')
    stacks.flumi("wait", name)
    assert notes.text("ours") == "a"

    # The stack is now the Stack's own, and its approval is Never.
    notes.rewrite('note("ours", "a")')
    stacks.flumi("wait", name)
    assert notes.text("theirs") is None


def test_a_mandatory_policy_stops_the_update_before_any_change(notes, stacks):
    body = 'first = note("first", "fine")\nnote("second", "{}", depends_on=[first])'
    packs = [{"path": "policy", "config": {"no-word": {"word": "0.0.0.0/0"}}}]
    name = notes.create_stack(body.format("allow 0.0.0.0/0"), POLICY_PACK, policyPacks=packs)
    message = stacks.reason(name, "PolicyViolated")
    assert "second: the policy no-word is violated: Refuses a word.\nit has a forbidden" in message
    shown = stacks.flumi("plan", name).stdout
    assert "second violates the mandatory policy no-word of house-rules" in shown
    assert "first violates the advisory policy names of house-rules" in shown
    assert notes.text("first") is None

    notes.rewrite(body.format("allow 10.0.0.0/8"))
    stacks.flumi("wait", name)
    assert notes.text("second") == "allow 10.0.0.0/8"


def test_drift_and_its_correction_show_their_values(notes, stacks):
    name = notes.create_stack('note("motd", "hello")', approval="Always")
    stacks.flumi("approve", name, stacks.plan(name)["id"])
    notes.tamper("motd", "by hand")
    found = stacks.flumi("drift", name, status=2).stdout
    assert f'~ {notes.text_property}: "hello" => "by hand"' in found

    stacks.edit(name, refresh=True)
    plan = stacks.plan(name)
    stacks.flumi("approve", name, plan["id"])
    status = stacks.ready(name)
    done = stacks.flumi("plan", name, f"--run={status['lastUpdate']['name']}").stdout
    assert f'~ {notes.text_property}: "by hand" => "hello"' in done
    assert (notes.text("motd"), states_of(stacks, name)) == ("hello", ["succeeded"] * 2)
