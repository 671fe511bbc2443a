"""Shows the records of runs."""

import json
from collections.abc import Sequence
from dataclasses import replace

from controllers.api.changes import drift_summary_of, type_and_name
from flumi.cluster.records import RecordedRun
from flumi.text import printable
from flumi.views.encoding import as_stored
from flumi.views.tables import TableRow, age_cell, aligned, cell
from kube.durations import format_age
from kube.objects import epoch_of


def as_table(runs: Sequence[RecordedRun]) -> str:
    return aligned([_row(run) for run in runs])


def as_json(runs: Sequence[RecordedRun]) -> str:
    """Return the records without their compressed fields."""
    listed = [
        {"name": run.name, **as_stored(replace(run.record, log=None, resources=None))}
        for run in runs
    ]
    return json.dumps(listed, indent=2)


def as_log(run: RecordedRun) -> str:
    """Return Pulumi's output, followed by the error if the run has failed."""
    text = run.log()
    if run.record.message is not None:
        text += f"{run.name} {run.record.state}: {run.record.message}\n"
    return printable(text)


def _row(run: RecordedRun) -> TableRow:
    record = run.record
    took = None
    if record.start_time:
        took = format_age(epoch_of(record.end_time) - epoch_of(record.start_time))
    return {
        "NAME": cell(run.name),
        "STATE": cell(record.state),
        "AGE": age_cell(record.end_time),
        "TOOK": cell(took),
        "REVISION": cell(record.commit),
        "CHANGES": cell(_changes_in(run)),
        "APPROVAL": cell(record.approval),
        "CAUSE": cell(record.cause),
    }


def _changes_in(run: RecordedRun) -> str:
    counts = run.record.counts or {}
    if run.is_drift_check:
        return drift_summary_of(counts)
    parts = [f"{number} {op}" for op, number in sorted(counts.items())]
    failed = [step for step in run.record.steps or () if step.failed]
    if failed:
        _, name = type_and_name(failed[0].urn)
        others = f" and {len(failed) - 1} more" if len(failed) > 1 else ""
        parts.append(f"failed to {failed[0].op} {name}{others}")
    return ", ".join(parts)
