"""Turns a failed Pulumi command into an error that carries Pulumi's own explanation."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from agent import errors
from agent.engine.command import CommandResult
from agent.engine.event_log import payloads
from agent.engine.plans.refusals import is_step_not_taken, without_values
from agent.engine.policies import mandatory_violations_in
from agent.engine.setup_errors import setup_error
from kube.durations import format_age

MAX_LENGTH = 4000

_NO_STACK = re.compile(r"no stack named .* found")
_UNKNOWN_FLAG = re.compile(r"unknown flag: --([\w-]+)")
_LOCK = re.compile(r"^ *(\S.*?): created by (.+?) at (\d{4}-\S+)", re.MULTILINE)
_LOCK_DETAILS = re.compile(r"(.*?)@([^@\s]+) \(pid (\d{1,9})\) at (\d{4}-[\w:.+-]+)")
_CONFIG_REFUSED = "validating stack config"
_ADVICE = re.compile(r" Either wait for the other .*|\nTo learn more about possible reasons.*")
# This matches a whole line from Pulumi, pip or npm, or from the runtime of Python or Node.js.
_WARNING = re.compile(r"^(?: *(?i:(?:npm )?warn(?:ing)?)\b|\S+ (?:\S+ )?\w*Warning: ).*\n?", re.M)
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
    result: CommandResult, event_log: Path | None, version: str, mask: Callable[[str], str]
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
    if _CONFLICT.search(stderr):
        return _conflict(stderr, mask)
    message = _shorten(mask(_explanation(result, stderr, event_log)))
    if _NO_STACK.search(stderr):
        return errors.StackNotFound(message)
    # Once the engine has started, the backend is known to work, and an error may be a provider's.
    has_started = event_log is not None and event_log.exists() and event_log.stat().st_size > 0
    if not has_started and (error := setup_error(stderr, message)):
        return error
    if _CONFIG_REFUSED in stderr:
        return errors.ConfigRefused(message)
    if event_log and mandatory_violations_in(event_log):
        return errors.PolicyViolated(message)
    return errors.PulumiFailed(message)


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


def _explanation(result: CommandResult, stderr: str, event_log: Path | None) -> str:
    """Return the errors, and then what else was written to stderr. Warnings are left out."""
    own_error, own_rest = _split_at_error(stderr)
    reported = list(_engine_errors(event_log)) if event_log else []
    printed = list(_program_stderr(event_log)) if event_log else []
    rest = (_WARNING.sub("", text).strip() for text in (*printed, own_rest))
    parts = dict.fromkeys(without_values(part) for part in (*reported, own_error, *rest) if part)
    if parts:
        return "\n".join(parts)
    status = f"pulumi exited with status {result.code}"
    output = _WARNING.sub("", result.stdout).strip()
    return f"{status}, but gave no error. It printed:\n{output}" if output else status


def _split_at_error(stderr: str) -> tuple[str, str]:
    """Return the CLI's own error, and what it wrote before that."""
    before, _, error = f"\n{stderr.replace(_LOGIN_NOTICE, '')}".partition("\nerror: ")
    return error.strip(), before


def _engine_errors(event_log: Path) -> Iterator[str]:
    for each in mandatory_violations_in(event_log):
        yield f"{_resource_name(each.urn)}the policy {each.policy} is violated: {each.message}"
    for event in payloads(event_log, "diagnosticEvent", "err"):
        message = event["message"].strip()
        if event["severity"] == "error" and message and not is_step_not_taken(message):
            yield f"{_resource_name(event.get('urn', ''))}{message}"


def _program_stderr(event_log: Path) -> Iterator[str]:
    """Yield what the program and the providers wrote to stderr, which may explain a crash."""
    events = payloads(event_log, "diagnosticEvent", "info#err")
    return (event["message"] for event in events if event["severity"] == "info#err")


def _resource_name(urn: str) -> str:
    return f"{urn.split('::', 3)[-1]}: " if urn and "::pulumi:pulumi:Stack::" not in urn else ""


def _conflict(stderr: str, mask: Callable[[str], str]) -> errors.UpdateConflict:
    """Return an error that says who holds each lock.

    It leaves out Pulumi's advice, because the caller knows the right remedy.
    """
    locks = [_PrintedLock(*parts) for parts in _LOCK.findall(stderr)]
    if not locks:
        error, before = _split_at_error(stderr)
        message = _ADVICE.sub("", error or before.strip())
        return errors.UpdateConflict(_shorten(mask(message)))
    sentences = [
        f"Its lock {lock.file} was created by {lock.holder} at {lock.time}, {lock.age} ago."
        for lock in locks
    ]
    stack_is_missing = "could not create stack" in stderr
    start = "could not create stack: " if stack_is_missing else ""
    message = " ".join([f"{start}the stack is locked.", *sentences])
    return errors.UpdateConflict(
        _shorten(mask(message)),
        summary=mask(f"{locks[0].holder} has held the stack's lock for {locks[0].age}"),
        locks=[held for lock in locks if (held := lock.masked(mask))],
        holders=[lock.holder.rpartition("@")[2] for lock in locks],
        stack_is_missing=stack_is_missing,
    )


class _PrintedLock(NamedTuple):
    """A lock as Pulumi prints it. Its holder reads "user@host (pid N)"."""

    file: str
    holder: str
    time: str

    def masked(self, mask: Callable[[str], str]) -> errors.HeldLock | None:
        """Return the lock's parts, or None if they cannot be told apart once they are masked."""
        # The text is masked as a whole, because a secret may span two parts.
        parts = _LOCK_DETAILS.match(mask(f"{self.holder} at {self.time}"))
        if parts is None:
            return None
        return errors.HeldLock(user=parts[1], host=parts[2], pid=int(parts[3]), time=parts[4])

    @property
    def age(self) -> str:
        try:
            age = datetime.now(UTC) - datetime.fromisoformat(self.time)
        except (ValueError, TypeError):
            return "some time"
        return format_age(age.total_seconds())


def _shorten(text: str) -> str:
    """Cut the middle out of a text that is longer than `MAX_LENGTH`."""
    half = MAX_LENGTH // 2
    return text if len(text) <= MAX_LENGTH else f"{text[:half]}\n[...]\n{text[-half:]}"
