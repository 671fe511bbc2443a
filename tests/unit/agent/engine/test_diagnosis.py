import json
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

ON_PATH = "warning: using pulumi-language-yaml from $PATH at /bin/pulumi-language-yaml\n"


def details_of(stderr, stdout=""):
    error = diagnose(CommandResult(stdout, stderr, 255), None, "3.0.0", Redactor().text)
    return b"".join(value for _, value in status_of(error, "up", for_operator=True).trailers)


def test_pulumi_clouds_failures_are_recognised_in_the_clis_own_words_only():
    conflict = "error: [409] Conflict: Another update is currently in progress."
    assert b"UpdateConflict" in details_of(conflict)
    assert b"InvalidAccessToken" in details_of("error: invalid access token")
    assert details_of("error: update failed", stdout=conflict) == b""


def diagnosis_of(stderr, event_log=None):
    return diagnose(CommandResult("", stderr, 1), event_log, "3", Redactor().text)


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
    conflict = diagnose(CommandResult("", stderr, 255), None, "3", Redactor().text)
    assert conflict.summary == f"me@host (pid 7) has held the stack's lock for {age}"


@pytest.mark.parametrize("start", ["", "could not create stack: "])
def test_a_conflict_names_each_lock_once_and_gives_no_remedy(start):
    taken = (datetime.now(UTC) - timedelta(minutes=114)).strftime("%Y-%m-%dT%H:%M:%SZ")
    stderr = (
        f"{ON_PATH}error: {start}the stack is currently locked by 2 lock(s). Either wait for the"
        " other process(es) to end or delete the lock file with `pulumi cancel`.\n"
        f"  file:///my state/a.json: created by me@one (pid 7) at {taken}\n"
        f"  s3://state/b.json: created by you@two (pid 8) at {taken}\n"
    )
    conflict = diagnosis_of(stderr)
    assert str(conflict) == (
        f"{start}the stack is locked."
        f" Its lock file:///my state/a.json was created by me@one (pid 7) at {taken}, 114m ago."
        f" Its lock s3://state/b.json was created by you@two (pid 8) at {taken}, 114m ago."
    )
    assert conflict.holders == ["one (pid 7)", "two (pid 8)"]
    assert conflict.locks == [("me", "one", 7, taken), ("you", "two", 8, taken)]
    assert conflict.stack_is_missing == bool(start)


def test_a_warning_is_never_the_error():
    assert str(diagnosis_of(f"{ON_PATH}error: the cause\n")) == "the cause"
    silent = diagnose(CommandResult("the last step", ON_PATH, 1), None, "3", str)
    assert (
        str(silent) == "pulumi exited with status 1, but gave no error. It printed:\nthe last step"
    )


def test_errors_come_before_whatever_else_the_program_printed(tmp_path):
    printed = [
        "/lib/old.py:1: DeprecationWarning: do not use this",
        "(node:7) [DEP0040] DeprecationWarning: nor this",
        "npm warn deprecated",
        "the program's last words",
    ]
    policy = {"policyName": "no-files", "message": "It is a file.", "resourceUrn": "urn:a::b::c::f"}
    events = [
        *({"diagnosticEvent": {"severity": "info#err", "message": line}} for line in printed),
        {"policyEvent": policy | {"enforcementLevel": "mandatory"}},
        {"policyEvent": policy | {"enforcementLevel": "advisory", "policyName": "other"}},
        {"diagnosticEvent": {"severity": "error", "message": "preview failed"}},
    ]
    (tmp_path / "events").write_text("".join(f"{json.dumps(event)}\n" for event in events))
    assert str(diagnosis_of(ON_PATH, tmp_path / "events")).splitlines() == [
        "f: the policy no-files is violated: It is a file.",
        "preview failed",
        "the program's last words",
    ]


@pytest.mark.parametrize(
    ("entries", "names"),
    [
        ("++content[{&{{one\ntwo}}}!={&{{three}}}]", "content"),
        ("=-gone, ~~a[{x, --flag, y}!={z}], ~~b[{[secret]}!={[secret]}]", "gone, a, b"),
        ("a later form with a value", "a property"),
    ],
)
def test_a_departure_from_the_plan_shows_names_and_no_values(entries, names):
    error = diagnosis_of(f"error: resource f violates plan: properties changed: {entries}\n")
    assert str(error) == f"resource f violates plan: {names} changed after the plan was made"
