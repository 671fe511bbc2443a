"""Builds the report of a run that has ended. Every part is masked, and bounded in size."""

import gzip
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import structlog

from agent import diffs
from agent.diffs import Commit, Diff, ResourceChange
from agent.engine import policies
from agent.engine.changes import events, secret_places
from agent.engine.changes.describing import cut, describe, shown_urn
from agent.engine.changes.resources import StateResource, resources_in, resources_of
from agent.engine.operations import Kind, OperationOptions, OperationResult, changes_state
from agent.engine.session import Session
from agent.engine.state import recent_state
from agent.errors import AgentError
from agent.proto import workspace_pb2 as api
from agent.redaction import Redactor
from agent.redaction.renames import with_predecessors_masked

log = structlog.get_logger()

T = TypeVar("T")

MAX_STEP_BYTES = 64 * 2**10
MAX_RESOURCE_BYTES = 64 * 2**10
_BYTES_AROUND_A_STEP = 48
_COMMITS = 20
_VIOLATIONS = 20
_NAME_CHARACTERS = 100
_MESSAGE_CHARACTERS = 1000


def report_of(
    session: Session,
    kind: Kind,
    options: OperationOptions,
    event_log: Path,
    result: OperationResult | None,
) -> api.RunReport:
    """Return the report of a run. `result` is None if the run has failed.

    A part that cannot be built is left out. Only the steps of a plan or a drift check raise
    instead, because they are the run's result, and an empty list would say that all is well.
    """
    redactor = session.workspace.redactor
    has_ended_whole = result is not None and not options.target
    knows_secrets = not session.masking_problem and if_possible(
        "values", lambda: _learn_rotated_secrets(event_log, options, redactor)
    )
    if result and result.steps is not None:
        changes: list[ResourceChange] | None = describe(result.steps, redactor)
    else:
        changes = if_possible("steps", lambda: _changes_in(kind, event_log, redactor))
    report = _unlisted_steps(session, result) if changes is None else steps_report(changes)

    def add(part: str, build: Callable[[], api.RunReport | None]) -> None:
        built = if_possible(part, build)
        report.MergeFrom(built or api.RunReport())

    if changes and knows_secrets:
        add("values", lambda: _diff_report(session, changes, options.deployed_commit))
    if kind == "up":
        kept = () if has_ended_whole else options.secret_places
        add("secret places", lambda: _places_report(event_log, redactor, kept))
    if changes_state(kind):
        add("resources", lambda: _resources_after(session, kind, event_log, has_ended_whole))
    add("violations", lambda: _violations_report(session, event_log))
    add("log", lambda: api.RunReport(log=session.log.compressed(redactor.text)))
    return report


def if_possible(part: str, build: Callable[[], T]) -> T | None:
    """Return what `build` returns, or None if it fails in any way.

    No part of a report may hide the run's result.
    """
    try:
        return build()
    except Exception as error:  # noqa: BLE001
        # The text of an unexpected error is not masked.
        cause = str(error) if isinstance(error, AgentError) else type(error).__name__
        log.warning("left out of the report", part=part, error=cause)
        return None


def steps_report(changes: Sequence[ResourceChange]) -> api.RunReport:
    """Return a report that counts the changes, and lists the first without their values."""
    counted = [change for change in changes if not change.failed]
    report = api.RunReport(
        step_counts=Counter(change.op for change in counted),
        destructive_steps=sum(change.is_destructive for change in counted),
    )
    room = MAX_STEP_BYTES
    for change in changes:
        step = api.Step(
            op=change.op,
            urn=change.urn,
            properties=change.properties,
            more_properties=change.more_properties,
            effects=change.effects,
            failed=change.failed,
        )
        room -= step.ByteSize() + _BYTES_AROUND_A_STEP
        if room < 0:
            break
        report.steps.append(step)
    return report


def resources_report(resources: Sequence[StateResource], redactor: Redactor) -> api.RunReport:
    pairs = [[shown_urn(urn, redactor) for urn in each] for each in resources]
    while len(packed := gzip.compress(json.dumps(pairs).encode(), 6, mtime=0)) > MAX_RESOURCE_BYTES:
        pairs = pairs[: len(pairs) * 3 // 4]
    return api.RunReport(resources=packed, resource_count=len(resources))


def _learn_rotated_secrets(event_log: Path, options: OperationOptions, redactor: Redactor) -> bool:
    secret_places.learn_from(event_log, options.secret_places, redactor)
    return True


def _changes_in(kind: Kind, event_log: Path, redactor: Redactor) -> list[ResourceChange]:
    if not changes_state(kind):
        return describe(events.changes_among(events.previewed_steps_in(event_log)), redactor)
    failed = describe(events.failed_steps_in(event_log), redactor)
    done = describe(events.done_steps_in(event_log), redactor)
    return [*(replace(change, failed=True) for change in failed), *done]


def _unlisted_steps(session: Session, result: OperationResult | None) -> api.RunReport:
    session.show("The agent cannot read Pulumi's events, so it lists no steps for this run")
    counts = result.changes.items() if result else ()
    return api.RunReport(step_counts={op: n for op, n in counts if op not in ("same", "read")})


def _diff_report(
    session: Session, changes: Sequence[ResourceChange], deployed_commit: str
) -> api.RunReport:
    commits = if_possible("commits", lambda: _commits_since(session, deployed_commit)) or []
    diff = Diff(
        steps=tuple(changes),
        commits=tuple(commits[:_COMMITS]),
        omitted_commits=len(commits[_COMMITS:]),
    )
    return api.RunReport(diff=diffs.pack(diff))


def _commits_since(session: Session, deployed_commit: str) -> list[Commit]:
    workspace = session.workspace
    if not (deployed_commit and (workspace.root / ".git").is_dir()):
        return []
    from agent.git.history import commits_since  # This imports dulwich, which is large.

    return [
        replace(each, subject=cut(workspace.redactor.text(each.subject), _NAME_CHARACTERS))
        for each in commits_since(workspace.root, deployed_commit)
    ]


def _places_report(event_log: Path, redactor: Redactor, kept: Sequence[str]) -> api.RunReport:
    places = secret_places.places_after(event_log, redactor, kept)
    return api.RunReport(secret_places=api.SecretPlaces(hashes=places))


def _violations_report(session: Session, event_log: Path) -> api.RunReport:
    redactor = session.workspace.redactor
    violations = policies.violations_in(event_log)
    report = api.RunReport(violation_count=len(violations))
    for violation in violations[:_VIOLATIONS]:
        message = "" if session.masking_problem else redactor.text(violation.message)
        report.violations.add(
            pack=cut(violation.pack, _NAME_CHARACTERS),
            policy=cut(violation.policy, _NAME_CHARACTERS),
            level=cut(violation.level, _NAME_CHARACTERS),
            urn=shown_urn(violation.urn, redactor),
            message=cut(message, _MESSAGE_CHARACTERS),
        )
    return report


def _resources_after(
    session: Session, kind: Kind, event_log: Path, has_ended_whole: bool
) -> api.RunReport | None:
    """Return a report of the stack's resources, or None if they cannot be known.

    If the events do not tell, this reads the state. That is impossible after an interrupt.
    """
    redactor = session.workspace.redactor
    if has_ended_whole and kind != "refresh":
        resources = resources_in(event_log) if kind == "up" else []
    elif event_log.exists() and not session.stop.is_set():
        found = resources_of(recent_state(session).resources)
        masked = {urn: redactor.text(urn) for each in found for urn in each}
        shown = with_predecessors_masked(set(masked.values()))
        resources = [
            StateResource(shown[masked[urn]], shown[masked[parent]]) for urn, parent in found
        ]
    else:
        return None
    return resources_report(resources, redactor)
