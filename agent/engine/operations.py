"""Runs a preview, up, refresh or destroy. Both `agent deploy` and `agent serve` use it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from agent.engine import sdk
from agent.engine.event_log import payloads
from agent.engine.session import Session, check_name
from agent.errors import InvalidInput, UpdateConflict
from agent.redaction import MASK

Kind = Literal["preview", "up", "refresh", "destroy"]

_PERMALINK = re.compile(r"^(?:View Live|View in Browser.*?|Permalink): (\S+)", re.MULTILINE)
_ROOT_TYPE = "pulumi:pulumi:Stack"
# Pulumi marks secrets, assets and resource references with this key. Its value gives the kind.
_SIGNATURE_KEY = "4dabf18193072939515e22adb298388d"
_SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270"


@dataclass(frozen=True)
class Options:
    """An operation's options, named as in the Automation API. Each kind accepts only some."""

    parallel: int = 0
    message: str = ""
    expect_no_changes: bool = False
    replace: Sequence[str] = ()
    target: Sequence[str] = ()
    target_dependents: bool = False
    policy_packs: Sequence[str] = ()
    refresh: bool = False
    continue_on_error: bool = False
    remove: bool = False
    run_program: bool = False
    dead_lock_holder: str = ""


class Output(NamedTuple):
    value: Any
    secret: bool


@dataclass(frozen=True)
class Result:
    stdout: str
    stderr: str
    started: datetime
    ended: datetime
    permalink: str | None
    changes: dict[str, int]
    outputs: dict[str, Output] = field(repr=False)


def run(
    session: Session,
    kind: Kind,
    options: Options,
    event_log: Path,
    *,
    diff: bool = True,
    reveal_secrets: bool = False,
) -> Result:
    """Run one operation on the selected stack. Pulumi writes its events to `event_log`."""
    workspace = session.workspace
    stack = sdk.existing_stack(
        workspace.selected_stack(),
        folder=workspace.project.folder,
        env=workspace.env,
        command=session.command,
        event_log=event_log,
        message=options.message,
    )
    arguments = _arguments(options) | {
        "color": "never",
        "on_output": session.show,
        "on_error": session.show,
        "on_event": lambda _: None,
        "diff": diff and kind in ("preview", "up"),
        "suppress_progress": diff and kind == "up",
        "log_verbosity": workspace.log_level,
        "log_to_std_err": workspace.log_level > 0,
    }
    started = datetime.now(UTC)

    def attempt() -> Any:
        with session.diagnosing(event_log):
            return getattr(stack, kind)(**arguments)

    try:
        done = attempt()
    except UpdateConflict as conflict:
        # `pulumi cancel` removes every lock, so run it only if every holder is known to be dead.
        dead = set(options.dead_lock_holder.splitlines())
        if not conflict.holders or not dead.issuperset(conflict.holders):
            raise
        session.show(f"Removing the lock left by a dead process: {', '.join(conflict.holders)}")
        session.pulumi("cancel", "--yes", f"--stack={stack.name}")
        done = attempt()
    ended = datetime.now(UTC)
    if options.remove:
        workspace.stack = None
    permalink = _PERMALINK.search(done.stdout)
    summary = next(payloads(event_log, "summaryEvent"), {})
    return Result(
        stdout=workspace.redactor.text(done.stdout),
        stderr=workspace.redactor.text(done.stderr),
        started=started,
        ended=ended,
        permalink=permalink[1] if permalink else None,
        changes=summary.get("resourceChanges") or {},
        outputs=_outputs(session, event_log, reveal_secrets) if kind == "up" else {},
    )


def _arguments(options: Options) -> dict[str, Any]:
    if options.parallel < 0:
        raise InvalidInput("parallel must not be negative")
    for option in ("replace", "target", "policy_packs"):
        for value in getattr(options, option):
            check_name(f"an entry of {option}", value)
    handled_here = ("message", "dead_lock_holder")
    return {name: v for name, v in vars(options).items() if v and name not in handled_here}


def _outputs(session: Session, event_log: Path, reveal_secrets: bool) -> dict[str, Output]:
    """Return the stack's outputs, from the event log if it has them in full.

    Otherwise run `pulumi stack output`. That is avoided where possible, because starting Pulumi
    takes as long as a small update.
    """

    def ask(*flags: str) -> dict[str, Any]:
        stack = f"--stack={session.workspace.selected_stack()}"
        answer: dict[str, Any] = json.loads(
            session.pulumi("stack", "output", "--json", stack, *flags)
        )
        return answer

    values = masked = _outputs_in(event_log)
    if not masked or _SIGNATURE_KEY in (text := json.dumps(masked)) or MASK in text:
        values = ask("--show-secrets") if reveal_secrets else ask()
        if masked.keys() != values.keys():
            masked = ask() if reveal_secrets else values

    def is_secret(name: str) -> bool:
        # An output is secret if any part of it is. The SDK's own check misses nested secrets.
        text = json.dumps(masked[name], ensure_ascii=False)
        marked = MASK in text or _SECRET_SIGNATURE in text
        return marked or session.workspace.redactor.has_environment_secret(text)

    return {name: Output(value, is_secret(name)) for name, value in values.items()}


def _outputs_in(event_log: Path) -> dict[str, Any]:
    outputs: dict[str, Any] = {}
    for event in payloads(event_log, "resOutputsEvent", f'"type":"{_ROOT_TYPE}"'):
        step = event["metadata"]
        if step["type"] == _ROOT_TYPE and step["op"] != "refresh" and step["new"]:
            outputs = step["new"]["outputs"] or {}
    return outputs
