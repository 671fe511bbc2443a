from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from grpc import StatusCode

from agent.engine.command import CommandResult
from agent.engine.diagnosis import diagnose
from agent.errors import (
    BackendUnavailable,
    InvalidAccessToken,
    PulumiFailed,
    SettingRefused,
    UpdateConflict,
)
from agent.redaction import Redactor
from agent.service.statuses import failure_of, status_of
from tests.support.agent import error_info


def details_of(stderr, stdout=""):
    error = diagnose(CommandResult(stdout, stderr, 255), None, "3.0.0", Redactor())
    return b"".join(value for _, value in status_of(error, "up").trailers)


def test_pulumi_clouds_failures_are_recognised_in_the_clis_own_words_only():
    conflict = "error: [409] Conflict: Another update is currently in progress."
    assert b"UpdateConflict" in details_of(conflict)
    assert b"InvalidAccessToken" in details_of("error: invalid access token")
    assert details_of("error: update failed", stdout=conflict) == b""


def diagnosis_of(stderr, event_log=None):
    return diagnose(CommandResult("", stderr, 1), event_log, "3", Redactor())


TEXT_RECORD = "I1225 09:00:00.1 1 rpc.go:1] value={hunter2\nhunter2}\n"
JSON_RECORD = '{"time":"2026-12-25T09:00:00Z","level":"INFO","msg":"hunter2"}\n'


@pytest.mark.parametrize("record", [TEXT_RECORD, JSON_RECORD], ids=["text", "json"])
@pytest.mark.parametrize(
    ("stderr", "message"),
    [
        ("{0}error: update failed\n", "update failed"),
        ("{0}error: two\nlines\n{0}", "two\nlines"),
        ("error: at once\n{0}", "at once"),
        ("{0}{0}", "pulumi exited with status 1"),
    ],
)
def test_verbose_logs_stay_out_of_a_diagnosis(record, stderr, message):
    assert str(diagnosis_of(stderr.format(record))) == message


# The integration tests cannot cause these quickly, or without another host.
@pytest.mark.parametrize(
    ("wording", "kind"),
    [
        ('performing HTTP request: Get "s4://b": unsupported protocol scheme', BackendUnavailable),
        ("getting user info from https://a: dial tcp: lookup a: no such host", BackendUnavailable),
        ("missing google credentials: unable to find gcp credentials", BackendUnavailable),
        ('unable to open state database "postgres://a": failed to ping', BackendUnavailable),
        ("\n===\nLegacy DIY state is no longer supported", BackendUnavailable),
        ("SAML SSO authentication is required. Log in at:", InvalidAccessToken),
        ("[409] Conflict: Busy.\nTo learn more about possible reasons, visit", UpdateConflict),
        ('read ".pulumi/meta.yaml": SlowDown:\n\tstatus code: 503, request id:', PulumiFailed),
        ('read ".pulumi/meta.yaml": https response error StatusCode: 503, Request', PulumiFailed),
        ("getting user info from https://a: [502] Bad Gateway", PulumiFailed),
        ('performing HTTP request: Get "https://a/api/user": EOF', PulumiFailed),
        ("installing dependencies: dial tcp: lookup a: no such host", PulumiFailed),
    ],
)
def test_only_a_lasting_fault_is_blamed_on_the_backend(wording, kind):
    assert type(diagnosis_of(f"error: {wording}\n")) is kind


def test_a_failure_after_the_engine_started_is_not_blamed_on_the_backend(tmp_path):
    stderr, events = "error: performing HTTP request: connection refused", tmp_path / "events"
    assert type(diagnosis_of(stderr, events)) is BackendUnavailable
    events.write_text('{"preludeEvent":{}}\n')
    assert type(diagnosis_of(stderr, events)) is PulumiFailed


@pytest.mark.parametrize("kind", [BackendUnavailable, SettingRefused])
def test_a_call_and_a_run_give_the_same_reason(kind):
    status = status_of(kind("the cause"), "load")
    info = error_info(SimpleNamespace(trailing_metadata=lambda: status.trailers))
    assert status.code is StatusCode.UNKNOWN
    assert (info.reason, info.message) == (kind.__name__, "the cause")
    assert failure_of(kind("the cause")) == info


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
