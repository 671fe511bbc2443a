"""A run's own lines are picked from the log of a pod that has had other jobs."""

import json

import pytest

from flumi.cluster.live_logs import RunOutput
from flumi.cluster.logs import LogLine


def job(operation, *lines, ends=True):
    printed = [{"event": "pulumi", "line": line} for line in lines]
    ending = [{"event": "succeeded", "operation": operation}] if ends else []
    return [{"event": "started", "operation": operation}, *printed, *ending]


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([*job("up up-0", "old"), *job("up up-1", "a", "b", ends=False)], "a\nb\n"),
        ([*job("up up-1", "a"), *job("up up-2", "next")], "a\n"),
        (job("up up-0", "the run before", ends=False), ""),
        (job("up up-1", "a")[1:], "a\n"),
        (job("up up-0", "the run before")[1:], ""),
    ],
)
def test_only_the_runs_own_lines_are_kept(entries, expected):
    output = RunOutput("up-1")
    output.take(LogLine("fetch", "plain text"))
    for entry in entries:
        output.take(LogLine("pulumi", json.dumps(entry | {"level": "info", "timestamp": ""})))
    assert output.log.text() == expected
