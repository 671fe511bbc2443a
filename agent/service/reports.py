"""Builds the report of a run that has ended. Every part is masked, and bounded in size."""

import gzip
import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import structlog

from agent.engine import steps
from agent.engine.operations import Kind, OperationOptions, OperationResult, changes_state
from agent.engine.property_paths import masked_paths
from agent.engine.session import Session
from agent.engine.state import deployment_of
from agent.engine.steps import ResourceStep, StateResource
from agent.errors import AgentError
from agent.proto import workspace_pb2 as api
from agent.redaction import Redactor
from agent.redaction.renames import with_predecessors_masked

log = structlog.get_logger()

T = TypeVar("T")

MAX_STEP_BYTES = 64 * 2**10
MAX_RESOURCE_BYTES = 64 * 2**10
_PROPERTIES_PER_STEP = 20
_URN_CHARACTERS = 500
_PROPERTY_CHARACTERS = 100
_BYTES_AROUND_A_TEXT = 24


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
    if result and result.steps is not None:
        report = steps_report(result.steps, redactor)
    elif listed := if_possible("steps", lambda: _steps_of(kind, event_log, redactor)):
        report = listed
    else:
        session.show("The agent cannot read Pulumi's events, so it lists no steps for this run")
        counts = result.changes.items() if result else ()
        report = api.RunReport(
            step_counts={op: count for op, count in counts if op not in ("same", "read")}
        )
    if changes_state(kind):
        has_ended_whole = result is not None and not options.target
        known = if_possible(
            "resources", lambda: _resources_after(session, kind, event_log, has_ended_whole)
        )
        report.MergeFrom(known or api.RunReport())
    report.log = if_possible("log", lambda: session.log.compressed(redactor.text)) or b""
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


def steps_report(
    counted: Sequence[ResourceStep], redactor: Redactor, failed: Sequence[ResourceStep] = ()
) -> api.RunReport:
    report = api.RunReport(
        step_counts=Counter(step.op for step in counted),
        destructive_steps=sum(step.is_destructive for step in counted),
    )
    room = MAX_STEP_BYTES
    for place, step in enumerate([*failed, *counted]):
        message = _shown(step, redactor, failed=place < len(failed))
        room -= message.ByteSize() + 2 * _BYTES_AROUND_A_TEXT
        if room < 0:
            break
        report.steps.append(message)
    return report


def resources_report(resources: Sequence[StateResource], redactor: Redactor) -> api.RunReport:
    pairs = [[_cut(redactor.text(urn), _URN_CHARACTERS) for urn in each] for each in resources]
    while len(packed := gzip.compress(json.dumps(pairs).encode(), 6, mtime=0)) > MAX_RESOURCE_BYTES:
        pairs = pairs[: len(pairs) * 3 // 4]
    return api.RunReport(resources=packed, resource_count=len(resources))


def _steps_of(kind: Kind, event_log: Path, redactor: Redactor) -> api.RunReport:
    if not changes_state(kind):
        return steps_report(steps.steps_in(event_log), redactor)
    return steps_report(steps.done_steps_in(event_log), redactor, steps.failed_steps_in(event_log))


def _resources_after(
    session: Session, kind: Kind, event_log: Path, has_ended_whole: bool
) -> api.RunReport | None:
    """Return a report of the stack's resources, or None if they cannot be known.

    If the events do not tell, this reads the state. That is impossible after an interrupt.
    """
    redactor = session.workspace.redactor
    if has_ended_whole and kind != "refresh":
        resources = steps.resources_in(event_log) if kind == "up" else []
    elif event_log.exists() and not session.stop.is_set():
        found = steps.resources_of(deployment_of(session).get("resources") or [])
        masked = {urn: redactor.text(urn) for each in found for urn in each}
        shown = with_predecessors_masked(set(masked.values()))
        resources = [
            StateResource(shown[masked[urn]], shown[masked[parent]]) for urn, parent in found
        ]
    else:
        return None
    return resources_report(resources, redactor)


def _shown(step: ResourceStep, redactor: Redactor, *, failed: bool) -> api.Step:
    paths = masked_paths(step.properties, redactor.text)
    return api.Step(
        op=step.op[:_PROPERTY_CHARACTERS],
        urn=_cut(redactor.text(step.urn), _URN_CHARACTERS),
        properties=[_cut(path, _PROPERTY_CHARACTERS) for path in paths[:_PROPERTIES_PER_STEP]],
        more_properties=len(paths[_PROPERTIES_PER_STEP:]),
        failed=failed,
    )


def _cut(text: str, length: int) -> str:
    text = text.encode(errors="replace").decode()
    return text if len(text) <= length else f"{text[: length - 3]}..."
