"""Runs an up, a refresh or a destroy, or a preview of one. Both `deploy` and `serve` use it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from agent.engine import policies, stale_settings
from agent.engine.changes.steps import ResourceStep
from agent.engine.command import CommandFailed
from agent.engine.event_log import payloads
from agent.engine.outputs import ExportedValue, outputs_after
from agent.engine.plans.refusals import has_done_all_it_needed, refusal_in
from agent.engine.policies import PolicyPack
from agent.engine.run_masking import RunMasker
from agent.engine.session import Session, check_name
from agent.errors import InvalidInput, OutsidePlan, PulumiFailed, UpdateConflict
from agent.project.file_backend import remove_empty_attributes

Kind = Literal["preview", "up", "refresh", "destroy", "preview_refresh", "preview_destroy"]

_PERMALINK = re.compile(r"^(?:View Live|View in Browser.*?|Permalink): (\S+)", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class TrackingOptions:
    """The options that the agent acts on, and not Pulumi. StartRunRequest explains them."""

    dead_lock_holder: str = ""
    plan_salt: str = ""
    plan_id: str = ""
    approval: str = ""
    expected_id: str = ""
    deployed_commit: str = ""
    secret_places: Sequence[str] = ()


@dataclass(frozen=True)
class OperationOptions(TrackingOptions):
    """An operation's options, named as in the Automation API. Each kind accepts only some."""

    parallel: int = 0
    message: str = ""
    expect_no_changes: bool = False
    replace: Sequence[str] = ()
    target: Sequence[str] = ()
    target_dependents: bool = False
    policy_packs: Sequence[PolicyPack] = ()
    refresh: bool = False
    continue_on_error: bool = False
    remove: bool = False
    run_program: bool = False
    plan: str = ""
    """The file that a preview saves its plan to, or whose plan an update is held to."""


@dataclass(frozen=True)
class OperationResult:
    stdout: str
    stderr: str
    started: datetime
    ended: datetime
    permalink: str | None
    changes: dict[str, int]
    outputs: dict[str, ExportedValue] = field(repr=False)
    masked_names: dict[str, str] = field(default_factory=dict, repr=False)
    """The name to show for each output whose own name contains a secret."""
    plan_id: str = ""
    steps: list[ResourceStep] | None = None
    """The steps of a plan, or the findings of a drift check. Both are known to be complete."""


def changes_state(kind: Kind) -> bool:
    return not kind.startswith("preview")


def run(
    session: Session,
    kind: Kind,
    options: OperationOptions,
    event_log: Path,
    *,
    reveal_secrets: bool = False,
) -> OperationResult:
    """Run one operation on the selected stack. Pulumi writes its events to `event_log`."""
    from agent.engine import sdk

    workspace = session.workspace
    options = _as_supported(session, kind, options)
    stack = sdk.existing_stack(
        workspace.selected_stack(),
        folder=workspace.project.folder,
        env=workspace.env,
        command=session.command,
        event_log=event_log,
        message=options.message,
    )
    remove_empty_attributes(workspace.backend_url(), workspace.project.name, stack.name)
    masker = RunMasker(session, event_log, changes_state=changes_state(kind))
    session.mask_event = masker.event
    arguments = _arguments(options) | {
        "color": "never",
        "on_output": masker.show,
        "on_error": masker.show,
        "on_event": lambda _: None,
        "suppress_outputs": True,  # The log is for everyone, and so has no values.
        "suppress_progress": True,
        "log_verbosity": workspace.log_level,
        "log_to_std_err": workspace.log_level > 0,
    }
    if kind == "destroy" or workspace.state_has_secrets is not False:
        masker.learn_state()
    is_held = kind == "up" and bool(options.plan)
    started = datetime.now(UTC)

    def call_pulumi() -> Any:
        session.last_state = None
        packs = policies.arguments_for(options.policy_packs, workspace.project.folder)
        with packs as pack_arguments, masker.running():
            return getattr(stack, kind)(**arguments, **pack_arguments)

    def attempt() -> Any:
        try:
            with session.diagnosing(event_log, masker.text):
                return _held(call_pulumi, session, event_log, masker) if is_held else call_pulumi()
        except PulumiFailed as error:
            if not _may_have_stale_credentials(error, kind, options, event_log):
                raise
            raise PulumiFailed(f"{error}\n{stale_settings.advice(workspace.version)}") from None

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
    outputs = (
        outputs_after(session, event_log, reveal_secrets=reveal_secrets) if kind == "up" else {}
    )
    redactor = workspace.redactor
    return OperationResult(
        stdout=masker.text(done.stdout),
        stderr=masker.text(done.stderr),
        started=started,
        ended=ended,
        permalink=redactor.url(permalink[1]) if permalink else None,
        changes=summary.get("resourceChanges") or {},
        outputs=outputs,
        masked_names={name: shown for name in outputs if (shown := redactor.name(name)) != name},
    )


def _held(update: Callable[[], Any], session: Session, event_log: Path, masker: RunMasker) -> Any:
    """Run an update that is held to a plan. Raise `OutsidePlan` if only the plan stops it."""
    try:
        return update()
    except CommandFailed as failure:
        if session.stop.is_set():
            raise
        if has_done_all_it_needed(event_log, failure.result):
            session.show("The update is complete. The steps that Pulumi expected proved needless")
            return failure.result
        if refusal := refusal_in(event_log, failure.result):
            raise OutsidePlan(masker.text(refusal)) from None
        raise


def _as_supported(session: Session, kind: Kind, options: OperationOptions) -> OperationOptions:
    """Let an update or a check refresh without the program, if this Pulumi has no other way.

    A Stack may have runProgram only for its destroy, which older versions of Pulumi can do.
    """
    version = session.workspace.version
    is_optional = options.run_program and kind in ("up", "preview", "preview_refresh")
    if not is_optional or version >= stale_settings.FIRST_VERSION:
        return options
    session.show(f"Pulumi {version} cannot run the program for a refresh, so it refreshes without")
    return replace(options, run_program=False)


def _may_have_stale_credentials(
    error: PulumiFailed, kind: Kind, options: OperationOptions, event_log: Path
) -> bool:
    is_unexplained = type(error) is PulumiFailed and event_log.exists()
    if options.run_program or not is_unexplained:
        return False
    if kind in ("up", "preview") and not stale_settings.ended_in_refresh(event_log):
        return False
    return stale_settings.may_be_about_credentials(str(error))


def _arguments(options: OperationOptions) -> dict[str, Any]:
    """Check the options, and return those that are set as keyword arguments for the SDK."""
    if options.parallel < 0:
        raise InvalidInput("parallel must not be negative")
    for option in ("replace", "target"):
        for value in getattr(options, option):
            check_name(f"an entry of {option}", value)
    handled_here = ("message", "policy_packs", *vars(TrackingOptions()))
    return {
        name: value for name, value in vars(options).items() if value and name not in handled_here
    }
