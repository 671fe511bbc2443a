"""The agent's report of a run stays within its limits, and says what it leaves out."""

import gzip
import json
from random import Random

from agent.engine.run_log import MAX_COMPRESSED_BYTES, RunLog
from agent.engine.steps import Resource, new_values_in, steps_in
from agent.redaction import Redactor
from agent.service.reports import MAX_RESOURCE_BYTES, MAX_STEP_BYTES, report_of


def event_log(folder, *steps):
    metadata = (
        {
            "op": op,
            "urn": f"urn:pulumi:dev::app::a:b:C::{name}",
            "diffs": ["size"],
            "new": {"inputs": {}},
        }
        for op, name in steps
    )
    events = (json.dumps({"resourcePreEvent": {"metadata": each}}) + "\n" for each in metadata)
    (folder / "events").write_text("".join(events))
    return folder / "events"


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
    report = report_of("up", events, RunLog(), [Resource(name, "") for name in names], Redactor())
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
