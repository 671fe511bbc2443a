from datetime import UTC, datetime, timedelta

import pytest
from pulumi.automation import CommandResult

from agent.engine.diagnosis import diagnose
from agent.redaction import Redactor
from agent.service.statuses import status_of


def details_of(stderr, stdout=""):
    error = diagnose(CommandResult(stdout, stderr, 255), None, "3.0.0", Redactor())
    return b"".join(value for _, value in status_of(error, "up").trailers)


def test_pulumi_clouds_failures_are_recognised_in_the_clis_own_words_only():
    conflict = "error: [409] Conflict: Another update is currently in progress."
    assert b"UpdateConflict" in details_of(conflict)
    assert b"InvalidAccessToken" in details_of("error: invalid access token")
    assert details_of("error: update failed", stdout=conflict) == b""


def test_verbose_logs_stay_out_of_a_diagnosis():
    stderr = "I1225 09:00:00.1 1 rpc.go:1] value={hunter2\nhunter2}\nerror: update failed\n"
    assert str(diagnose(CommandResult("", stderr, 1), None, "3", Redactor())) == "update failed"


@pytest.mark.parametrize(
    ("seconds", "age"),
    [(-600, "0s"), (300, "5m"), (5400, "90m"), (112_015, "31h"), (300_000, "3d")],
)
def test_a_locks_age_is_given_in_a_readable_unit(seconds, age):
    taken = datetime.now(UTC) - timedelta(seconds=seconds)
    stderr = (
        "error: the stack is currently locked by 1 lock(s).\n"
        f"  a.json: created by me@host (pid 7) at {taken.isoformat()}"
    )
    conflict = diagnose(CommandResult("", stderr, 255), None, "3", Redactor())
    assert conflict.lock == f"me@host (pid 7) has held the stack's lock for {age}"
