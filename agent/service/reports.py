"""Builds the report of a run that has ended. Every part is masked, and bounded in size."""

import gzip
import json
from collections import Counter
from pathlib import Path

from agent.engine import steps
from agent.engine.operations import Kind
from agent.engine.run_log import RunLog
from agent.engine.steps import Resource, Step
from agent.proto import workspace_pb2 as api
from agent.redaction import Redactor

MAX_STEP_BYTES = 64 * 2**10
MAX_RESOURCE_BYTES = 64 * 2**10
_PROPERTIES_PER_STEP = 20
_URN_CHARACTERS, _PROPERTY_CHARACTERS = 500, 100
_BYTES_AROUND_A_TEXT = 24


def report_of(
    kind: Kind, event_log: Path, log: RunLog, resources: list[Resource] | None, redactor: Redactor
) -> api.RunReport:
    found = steps.drift_in(event_log) if kind == "preview_refresh" else steps.steps_in(event_log)
    report = api.RunReport(
        step_counts=Counter(step.op for step in found),
        destructive_steps=sum(step.is_destructive for step in found),
        log=log.compressed(redactor.text),
    )
    room = MAX_STEP_BYTES
    for message in (_shown(step, redactor) for step in found):
        if (room := room - message.ByteSize() - _BYTES_AROUND_A_TEXT * 2) < 0:
            break
        report.steps.append(message)
    if resources is not None:
        report.resource_count = len(resources)
        report.resources = _packed(resources, redactor)
    return report


def _shown(step: Step, redactor: Redactor) -> api.Step:
    names = step.properties[:_PROPERTIES_PER_STEP]
    return api.Step(
        op=step.op[:_PROPERTY_CHARACTERS],
        urn=_cut(redactor.text(step.urn), _URN_CHARACTERS),
        properties=[_cut(redactor.text(name), _PROPERTY_CHARACTERS) for name in names],
        more_properties=len(step.properties) - len(names),
    )


def _cut(text: str, length: int) -> str:
    text = text.encode(errors="replace").decode()
    return text if len(text) <= length else f"{text[: length - 3]}..."


def _packed(resources: list[Resource], redactor: Redactor) -> bytes:
    pairs = [[_cut(redactor.text(urn), _URN_CHARACTERS) for urn in each] for each in resources]
    while len(packed := gzip.compress(json.dumps(pairs).encode(), 6, mtime=0)) > MAX_RESOURCE_BYTES:
        pairs = pairs[: len(pairs) * 3 // 4]
    return packed
