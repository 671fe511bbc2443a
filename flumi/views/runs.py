"""Shows the records of runs."""

import json
from collections.abc import Sequence

from controllers.api.changes import drift_summary_of, type_and_name
from controllers.api.signatures import Signature
from flumi.cluster.records import RecordedRun
from flumi.text import printable
from flumi.views.encoding import as_stored
from flumi.views.tables import TableRow, age_cell, aligned, cell
from kube.durations import format_age
from kube.objects import epoch_of

_OPTIONAL = ("APPROVED BY", "ROLLED BACK BY", "OVERRIDDEN WINDOW")


def as_table(runs: Sequence[RecordedRun], *, stacks: bool = False, namespaces: bool = False) -> str:
    """Return one row for each run. The flags add a column for its Stack's name or namespace."""
    rows = []
    for run in runs:
        row = {"NAMESPACE": run.stack.namespace} if namespaces else {}
        if stacks:
            row["STACK"] = cell(run.stack.name)
        rows.append(row | cells_of_run(run))
    return aligned(rows, _OPTIONAL)


def as_json(runs: Sequence[RecordedRun], *, namespaces: bool = False) -> str:
    """Return the records without their compressed fields."""
    listed = []
    for run in runs:
        entry = {"namespace": run.stack.namespace} if namespaces else {}
        entry["name"] = run.name
        listed.append(entry | as_stored(run.record, without=("log", "resources")))
    return json.dumps(listed, indent=2)


def failure_heading(run: RecordedRun) -> str:
    return f"The last failure is {run.name}, which ended {age_cell(run.record.end_time)} ago:"


def as_log(run: RecordedRun) -> str:
    """Return Pulumi's output, followed by the error if the run has failed."""
    text = run.log()
    if run.record.message is not None:
        text += f"{run.name} {run.record.state}: {run.record.message}\n"
    return printable(text)


def cells_of_run(run: RecordedRun) -> TableRow:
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
        "APPROVED BY": _signature_cell(record.approved_by),
        "ROLLED BACK BY": _signature_cell(record.rolled_back_by),
        "OVERRIDDEN WINDOW": cell(record.overridden_window),
        "CAUSE": cell(record.cause),
    }


def _signature_cell(signature: Signature | None) -> str:
    return cell(str(signature) if signature else None)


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
