"""The agent's report of a run stays within its limits, and says what it leaves out."""

import gzip
import json
from random import Random

import pytest

from agent.engine.property_paths import SECRET_SIGNATURE, SIGNATURE_KEY, masked_paths, visible_part
from agent.engine.run_log import MAX_COMPRESSED_BYTES, RunLog
from agent.engine.steps import (
    StateResource,
    new_values_in,
    planned_steps_in,
    resources_in,
    resources_of,
    steps_in,
)
from agent.errors import StepsUnreadable
from agent.redaction import Redactor
from agent.service.reports import MAX_RESOURCE_BYTES, MAX_STEP_BYTES, resources_report, steps_report

SECRET = {SIGNATURE_KEY: SECRET_SIGNATURE, "ciphertext": "[secret]"}


def event_log(folder, *steps, more=()):
    def begun(op, name):
        urn = f"urn:pulumi:dev::app::a:b:C::{name}"
        step = {"op": op, "urn": urn, "diffs": ["size"], "new": {"urn": urn, "inputs": {}}}
        return {"resourcePreEvent": {"metadata": step}}

    events = [*(begun(*step) for step in steps), *more]
    (folder / "events").write_text("".join(json.dumps(event) + "\n" for event in events))
    return folder / "events"


def summary(**changes):
    return {"summaryEvent": {"resourceChanges": changes}}


def test_a_replacement_is_one_step_and_destructive_steps_come_first(tmp_path):
    replacing = [(op, "b") for op in ("create-replacement", "replace", "delete-replaced")]
    others = [
        ("create", "a"),
        ("same", "c"),
        ("update", "d"),
        ("delete-replaced", "e"),
        ("new", "f"),
    ]
    steps = steps_in(event_log(tmp_path, *replacing, *others))
    assert [(step.op, step.urn[-1], step.is_destructive) for step in steps] == [
        ("delete", "e", True),
        ("new", "f", True),
        ("replace", "b", True),
        ("update", "d", False),
        ("create", "a", False),
    ]


def test_a_long_log_keeps_its_start_and_its_end():
    log, random = RunLog(), Random(1)
    for number in range(50_000):
        log.add(f"{number} {random.randbytes(30).hex()}")
    packed = log.compressed(str)
    lines = gzip.decompress(packed).decode().splitlines()
    assert len(packed) <= MAX_COMPRESSED_BYTES
    assert (lines[0].split()[0], lines[-1].split()[0]) == ("0", "49999")
    assert f"[{50_000 - (len(lines) - 1)} lines are left out]" in lines


def test_a_large_stack_is_counted_in_full_and_listed_in_part(tmp_path):
    random = Random(1)
    names = [random.randbytes(100).hex() for _ in range(2000)]
    events = event_log(tmp_path, *(("create", name) for name in names), ("delete", "last"))
    report = steps_report(steps_in(events), Redactor())
    report.MergeFrom(resources_report([StateResource(name, "") for name in names], Redactor()))
    assert (dict(report.step_counts), report.resource_count) == (
        {"create": 2000, "delete": 1},
        2000,
    )
    assert report.steps[0].op == "delete"
    assert sum(step.ByteSize() for step in report.steps) <= MAX_STEP_BYTES
    assert len(report.resources) <= MAX_RESOURCE_BYTES
    assert 100 < len(json.loads(gzip.decompress(report.resources))) < 2000


def test_values_count_towards_a_plans_id_unless_they_may_hold_a_random_name(tmp_path):
    assert len(new_values_in(event_log(tmp_path, ("update", "a"), ("delete", "b")))) == 1
    assert new_values_in(event_log(tmp_path, ("update", "a"), ("replace", "b"))) == []


@pytest.mark.parametrize(
    ("type_and_name", "parent", "is_listed"),
    [
        ("pulumi:providers:aws::default", "", False),
        ("pulumi:providers:aws::default_6_1_0", "", False),
        ("pulumi:providers:aws::default_east", "the stack", True),
        ("pulumi:providers:aws$aws:ec2:Vpc::default", "the provider", True),
    ],
)
def test_only_a_provider_that_pulumi_made_is_left_out(type_and_name, parent, is_listed):
    state = {"urn": f"urn:pulumi:dev::app::{type_and_name}", "parent": parent}
    assert bool(resources_of([state])) == is_listed


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ([summary(create=1, delete=1)], "0 to delete, but its summary has 1"),
        ([summary(create=1, vanish=1)], "0 to vanish"),
        ([], "without a summary"),
        ([{"resourcePreEvent": {"step": {}}}, summary(create=1)], "unknown form"),
    ],
)
def test_a_plan_that_may_lack_a_step_is_refused(tmp_path, more, cause):
    with pytest.raises(StepsUnreadable, match=cause):
        planned_steps_in(event_log(tmp_path, ("create", "a"), more=more))


def test_a_plan_lists_a_leftover_delete_that_pulumi_does_not_count(tmp_path):
    events = event_log(tmp_path, ("same", "a"), ("delete-replaced", "a"), more=[summary(same=1)])
    assert [step.op for step in planned_steps_in(events)] == ["delete"]


def test_the_step_that_extends_a_provider_is_no_change(tmp_path):
    step = {"op": "extend-parameterize", "urn": "", "type": "", "old": None, "new": None}
    more = [{"resourcePreEvent": {"metadata": step}}, summary(create=1)]
    events = event_log(tmp_path, ("create", "a"), more=more)
    assert [step.op for step in planned_steps_in(events)] == ["create"]
    assert len(resources_in(events)) == 1


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ('hidden["key"]', "hidden"),
        ("hidden.key.more", "hidden"),
        ("rules[0].hidden.key", "rules[0].hidden"),
        ("rules[0].port", "rules[0].port"),
        ('labels["a.b"].key', 'labels["a.b"]'),
        ("labels.a.b.key", "labels"),
        ('["hidden"]["key"]', '["hidden"]'),
        ("secretNow.plainBefore", "secretNow"),
        ("absent.key", "absent"),
    ],
)
def test_a_path_ends_at_its_first_secret_part(path, shown):
    new = {"hidden": SECRET, "rules": [{"port": 1, "hidden": SECRET}], "labels": {"a.b": SECRET}}
    step = {
        "old": {"outputs": {"secretNow": {"plainBefore": 1}}},
        "new": {"inputs": new | {"secretNow": SECRET}},
    }
    assert visible_part(path, step) == shown


@pytest.mark.parametrize("form", ['users["{}"].role', "users.{}", "users.of-{}"])
def test_a_map_with_a_secret_key_shows_none_of_its_keys(form):
    redactor = Redactor()
    redactor.remember(["the.new-token"])
    paths = [form.format("the.old-token"), form.format("the.new-token"), "usersToo.a"]
    assert masked_paths(paths, redactor.text) == ["users", "usersToo.a"]
