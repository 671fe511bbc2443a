"""Shows Stacks and Programs as tables, as names, or whole as JSON or YAML."""

import json
from collections.abc import Sequence
from itertools import groupby

from controllers.api.changes import drift_summary_of
from controllers.api.plans import Drift
from controllers.api.stack import StackStatus
from controllers.api.summary import DRIFTED, StackState
from controllers.stack.spec.sources import followed_git_ref, source_name
from fileserver.errors import InvalidProgram
from fileserver.yaml_writer import dump_manifest
from flumi.cluster.objects import ManagedObject, StoredProgram, StoredStack
from flumi.cluster.source_status import PublishedArtifact
from flumi.errors import FlumiError
from flumi.text import one_line, printable
from flumi.views.tables import TableRow, age_cell, aligned, cell, window_cell
from kube.objects import Json

_MESSAGE_WIDTH = 100
_OPTIONAL = ("WAITED", "BRANCH", "FOLDER", "DRIFT", "WINDOW")


def as_names(objects: Sequence[ManagedObject]) -> str:
    return "".join(f"{obj.resource.kind.lower()}.pulumi.com/{obj.key.name}\n" for obj in objects)


def as_manifests(objects: Sequence[ManagedObject], style: str, *, single: bool) -> str:
    """Return the objects as "json" or "yaml", as kubectl prints them: one object, or a List."""
    items = [_without_managed_fields(obj.manifest) for obj in objects]
    value = items[0] if single else {"apiVersion": "v1", "kind": "List", "items": items}
    if style == "json":
        return json.dumps(value, indent=4, sort_keys=True) + "\n"
    try:
        return dump_manifest(value).decode()
    except InvalidProgram:
        raise FlumiError(
            "the output is too large or too deeply nested for YAML: use -o json"
        ) from None


def as_tables(objects: Sequence[ManagedObject], *, namespaces: bool, wide: bool) -> str:
    """Return one table for each kind."""
    return "\n".join(
        aligned([row_of(obj, namespaces=namespaces, wide=wide) for obj in of_one_kind], _OPTIONAL)
        for _, of_one_kind in groupby(objects, type)
    )


def _without_managed_fields(manifest: Json) -> Json:
    metadata = dict(manifest["metadata"])
    metadata.pop("managedFields", None)
    return manifest | {"metadata": metadata}


def row_of(obj: ManagedObject, *, namespaces: bool, wide: bool) -> TableRow:
    row = {"NAMESPACE": obj.key.namespace} if namespaces else {}
    row["NAME"] = obj.key.name
    row["STATE"] = obj.summary.state
    if isinstance(obj, StoredStack):
        row |= _stack_cells(obj, wide=wide)
    elif isinstance(obj, StoredProgram):
        row |= _program_cells(obj, wide=wide)
    message = one_line(_message_of(obj))
    if not wide and len(message) > _MESSAGE_WIDTH:
        message = message[: _MESSAGE_WIDTH - 3] + "..."
    row["MESSAGE"] = message
    return row


def _stack_cells(stack: StoredStack, *, wide: bool) -> TableRow:
    last = stack.status.last_update
    origin = stack.spec.origin
    cells = {
        "WAITED": age_cell(stack.waiting_since),
        "SOURCE": cell(source_name(origin, stack.key.namespace)),
        "BRANCH": cell(followed_git_ref(origin)).removeprefix("refs/heads/"),
        "FOLDER": cell(origin.dir),
        "REVISION": cell(_deployed_revision(stack.status)),
        "DRIFT": cell(_drift_in(stack.status.drift)),
        "WINDOW": window_cell(stack.status.closed_window),
        "LAST RUN": age_cell(last.last_resync_time if last else None),
    }
    if wide:
        identity = stack.status.identity
        cells["STACK"] = printable(stack.spec.stack_name or "-")
        cells["BACKEND"] = printable(identity.backend if identity and identity.backend else "-")
    return cells


def _deployed_revision(status: StackStatus) -> str | None:
    revision = status.last_update.last_successful_commit if status.last_update else None
    if not status.rollbacks:
        return revision
    commit = status.rollbacks[0].commit
    if revision == commit:
        return f"{revision} (rolled back)"
    return f"{revision or '-'} (rolling back to {commit})"


def _drift_in(drift: Drift | None) -> str | None:
    """Return the findings of the last check, or None if there has been no check."""
    if drift is None:
        return None
    if drift.counts:
        return drift_summary_of(drift.counts)
    if drift.error is not None:
        return "check failed"
    return "none" if drift.time else None


def _program_cells(program: StoredProgram, *, wide: bool) -> TableRow:
    artifact = program.status.artifact or PublishedArtifact()
    cells = {"REVISION": cell(artifact.revision), "AGE": age_cell(program.creation_time)}
    if wide:
        cells["SIZE"] = str(artifact.size or "-")
        cells["URL"] = printable(artifact.url or "-")
    return cells


def _message_of(obj: ManagedObject) -> str:
    """Return the root cause. For a Stack that is ready but has drifted, return the drift."""
    summary = obj.summary
    if summary.state is StackState.STALLED:
        return f"{summary.reason}: {summary.message}"
    if summary.state is StackState.READY and summary.has_drifted and isinstance(obj, StoredStack):
        drifted = obj.status.condition(DRIFTED)
        return drifted.message if drifted else summary.message
    return summary.message
