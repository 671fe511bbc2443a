"""Turns a failed Pulumi command into an error that carries Pulumi's own explanation."""

import re
from datetime import UTC, datetime
from pathlib import Path

from agent import errors
from agent.engine.command import CommandResult
from agent.engine.event_log import payloads
from agent.engine.setup_errors import setup_error
from agent.redaction import Redactor
from kube.durations import format_age

MAX_LENGTH = 4000

_NO_STACK = re.compile(r"no stack named .* found")
_UNKNOWN_FLAG = re.compile(r"unknown flag: --([\w-]+)")
_LOCK_HOLDER = re.compile(r"created by (.+?) at (\d{4}-\S+)")
_PENDING = re.compile(r"\* (urn:.+, interrupted while \w+)")
# Up to 3.231, a record of the verbose log starts like this, and may span lines. Later it is JSON.
_TEXT_RECORD = re.compile(r"^[IWEF]\d{4} \d\d:\d\d", re.MULTILINE)
_JSON_RECORD = re.compile(r'\{"time":"[^"]+","level":".*\n?')
_LOGIN_NOTICE = "Logging in using access token from PULUMI_ACCESS_TOKEN\n"
_CONFLICT = re.compile(
    r"Conflict: Another update is currently in progress|stack is currently locked by"
    # The CLI adds this sentence to any conflict on Pulumi Cloud, however the service words it.
    r"|\[409\].*\nTo learn more about possible reasons"
)


def diagnose(
    result: CommandResult, event_log: Path | None, version: str, redactor: Redactor
) -> errors.AgentError:
    """Return the error that describes a failed command, with secrets masked in its message."""
    if result.code < 0:
        return errors.Killed(
            f"Pulumi was killed by signal {-result.code}; did it run out of memory?"
        )
    # Classify the failure only by the CLI's stderr, because the user's program can print anything
    # to stdout.
    stderr = _without_verbose_log(result.stderr)
    if flag := _UNKNOWN_FLAG.search(stderr):
        option = flag[1].replace("-", "_")
        return errors.Unsupported(
            f"the option {option} needs the flag --{flag[1]}, which Pulumi {version} does not have"
        )
    own_error = stderr.replace(_LOGIN_NOTICE, "").strip().removeprefix("error: ").strip()
    parts = [*_engine_errors(event_log), own_error]
    text = "\n".join(dict.fromkeys(filter(None, parts))) or result.stdout.strip()
    message = _shorten(redactor.text(text)) or f"pulumi exited with status {result.code}"
    if _CONFLICT.search(stderr):
        holders = [
            user_at_host.rpartition("@")[2] for user_at_host, _ in _LOCK_HOLDER.findall(stderr)
        ]
        return errors.UpdateConflict(message, _lock_summary(stderr), holders)
    if _NO_STACK.search(stderr):
        return errors.StackNotFound(message)
    # Once the engine has started, the backend is known to work, and an error may be a provider's.
    has_started = event_log is not None and event_log.exists() and event_log.stat().st_size > 0
    return (None if has_started else setup_error(stderr, message)) or errors.PulumiFailed(message)


def pending_operations(event_log: Path) -> list[str]:
    """Return the operations that Pulumi reports as left unfinished by an earlier run."""
    warnings = payloads(event_log, "diagnosticEvent", "interrupted while")
    return [found for warning in warnings for found in _PENDING.findall(warning["message"])]


def _without_verbose_log(stderr: str) -> str:
    """Remove the verbose log, because it can hold secrets."""
    stderr = _JSON_RECORD.sub("", stderr)
    if not _TEXT_RECORD.search(stderr):
        return stderr
    # Any line may continue a record, so keep only the final error, up to the next record.
    _, start, final_error = f"\n{stderr}".rpartition("\nerror: ")
    return _TEXT_RECORD.split(start + final_error)[0].strip() if start else ""


def _engine_errors(event_log: Path | None) -> list[str]:
    # A language host writes the program's errors to its stderr. Those events have the severity
    # "info#err".
    return [
        f"{_resource_name(event)}{event['message'].strip()}"
        for event in (payloads(event_log, "diagnosticEvent", "err") if event_log else ())
        if event["severity"] in ("error", "info#err") and event["message"].strip()
    ]


def _resource_name(event: dict[str, str]) -> str:
    urn = event.get("urn", "")
    return f"{urn.split('::', 3)[-1]}: " if urn and "::pulumi:pulumi:Stack::" not in urn else ""


def _lock_summary(stderr: str) -> str:
    """Return a sentence that says who holds the lock and for how long, or "" if that is unknown."""
    lock = _LOCK_HOLDER.search(stderr)
    try:
        age = datetime.now(UTC) - datetime.fromisoformat(lock[2]) if lock else None
    except (ValueError, TypeError):
        age = None
    if lock is None or age is None:
        return ""
    return f"{lock[1]} has held the stack's lock for {format_age(age.total_seconds())}"


def _shorten(text: str) -> str:
    half = MAX_LENGTH // 2
    return text if len(text) <= MAX_LENGTH else f"{text[:half]}\n[...]\n{text[-half:]}"
