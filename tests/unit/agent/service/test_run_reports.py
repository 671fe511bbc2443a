"""The agent's report of a run stays within its limits, and says what it leaves out."""

import gzip
import json
from random import Random

from agent import diffs
from agent.engine.changes.describing import describe
from agent.engine.changes.resources import StateResource
from agent.engine.changes.steps import ResourceStep
from agent.engine.run_log import MAX_COMPRESSED_BYTES, RunLog
from agent.redaction import Redactor
from agent.service.reports import MAX_RESOURCE_BYTES, MAX_STEP_BYTES, resources_report, steps_report
from flumi.cluster.decoding import decode


def test_a_long_log_keeps_its_start_and_its_end():
    log, random = RunLog(), Random(1)
    for number in range(50_000):
        log.add(f"{number} {random.randbytes(30).hex()}")
    packed = log.compressed(str)
    lines = gzip.decompress(packed).decode().splitlines()
    assert len(packed) <= MAX_COMPRESSED_BYTES
    assert (lines[0].split()[0], lines[-1].split()[0]) == ("0", "49999")
    assert f"[{50_000 - (len(lines) - 1)} lines are left out]" in lines


def test_a_large_stack_is_counted_in_full_and_listed_in_part():
    random = Random(1)
    names = [random.randbytes(100).hex() for _ in range(2000)]
    steps = [ResourceStep("delete", "first"), *(ResourceStep("create", name) for name in names)]
    report = steps_report(describe(steps, Redactor()))
    report.MergeFrom(resources_report([StateResource(name, "") for name in names], Redactor()))
    assert (dict(report.step_counts), report.resource_count) == (
        {"create": 2000, "delete": 1},
        2000,
    )
    assert report.steps[0].op == "delete"
    assert sum(step.ByteSize() for step in report.steps) <= MAX_STEP_BYTES
    assert len(report.resources) <= MAX_RESOURCE_BYTES
    assert 100 < len(json.loads(gzip.decompress(report.resources))) < 2000


def test_a_large_diff_keeps_every_step_and_the_values_of_the_first():
    random = Random(1)

    def created(number):
        inputs = {f"key-{key}": random.randbytes(100).hex() for key in range(10)}
        return ResourceStep("create", f"resource-{number}", new={"inputs": inputs})

    packed = diffs.pack(diffs.Diff(steps=tuple(describe(map(created, range(2000)), Redactor()))))
    steps = decode(diffs.Diff, json.loads(gzip.decompress(packed))).steps
    assert (len(packed) <= diffs.MAX_PACKED_BYTES, len(steps)) == (True, 2000)
    assert (len(steps[0].values), steps[-1].values, steps[-1].omitted_values) == (10, None, 10)
