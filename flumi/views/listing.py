"""Formats the output of `flumi get` and `flumi runs`."""

import json
import time

import click

from controllers.api.changes import drift_summary_of, type_and_name
from controllers.stack.model.kinds import DRIFT
from controllers.stack.model.origin import FixedArtifact, GitRef, InPod, Origin, SourceRef
from controllers.stack.rules.status.drift import DRIFTED
from controllers.stack.spec.origin import origin_in
from fileserver.errors import InvalidProgram
from fileserver.yaml_writer import dump_manifest
from flumi.errors import FlumiError
from flumi.text import one_line, printable, state_of
from kube import conditions
from kube.durations import format_age
from kube.objects import Json, ObjectKey, epoch_of

_COLOURS = {"Ready": "green", "Stalled": "red", "Retrying": "red"}
_COLOURS |= {"succeeded": "green", "failed": "red"}
_MESSAGE_WIDTH = 100


def serialized(objects: list[Json], style: str, *, single: bool) -> str:
    if style == "name":
        return "".join(f"{o['kind'].lower()}.pulumi.com/{o['metadata']['name']}\n" for o in objects)
    for obj in objects:
        obj["metadata"].pop("managedFields", None)
    value = objects[0] if single else {"apiVersion": "v1", "kind": "List", "items": objects}
    if style == "json":
        return json.dumps(value, indent=4, sort_keys=True) + "\n"
    try:
        return dump_manifest(value).decode()
    except InvalidProgram:
        raise FlumiError(
            "the output is too large or too deeply nested for YAML: use -o json"
        ) from None


def table(objects: list[Json], *, namespaces: bool, wide: bool) -> str:
    """Format objects of one kind as a table. click removes the colours where they are unwanted."""
    return _aligned([_row(obj, namespaces=namespaces, wide=wide) for obj in objects])


def table_of_runs(records: list[Json]) -> str:
    return _aligned([_run_row(record) for record in records])


def _run_row(record: Json) -> dict[str, str]:
    started, ended = (epoch_of(record.get(name)) for name in ("startTime", "endTime"))
    row = {
        "NAME": record["name"],
        "STATE": record["state"],
        "AGE": _age(record.get("endTime")),
        "TOOK": started and format_age(ended - started),
        "REVISION": record.get("commit"),
        "CHANGES": _changes_in(record),
        "APPROVAL": record.get("approval"),
        "CAUSE": record.get("cause"),
    }
    return {name: one_line(str(value or "-")) for name, value in row.items()}


def _changes_in(record: Json) -> str:
    counts = record.get("counts", {})
    if record["type"] == DRIFT.name:
        return drift_summary_of(counts)
    words = [f"{number} {op}" for op, number in sorted(counts.items())]
    if failed := [step for step in record.get("steps", ()) if step.get("failed")]:
        others = f" and {len(failed) - 1} more" if len(failed) > 1 else ""
        words.append(f"failed to {failed[0]['op']} {type_and_name(failed[0]['urn'])[1]}{others}")
    return ", ".join(words)


def _aligned(rows: list[dict[str, str]]) -> str:
    widths = {name: max(len(name), *(len(row[name]) for row in rows)) for name in rows[0]}
    lines = ["   ".join(name.ljust(width) for name, width in widths.items())]
    for row in rows:
        cells = {name: row[name].ljust(width) for name, width in widths.items()}
        cells["STATE"] = click.style(cells["STATE"], fg=_COLOURS.get(row["STATE"], "yellow"))
        lines.append("   ".join(cells.values()))
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _row(obj: Json, *, namespaces: bool, wide: bool) -> dict[str, str]:
    metadata, status, state = obj["metadata"], obj.get("status") or {}, state_of(obj)
    row = {"NAMESPACE": metadata["namespace"]} if namespaces else {}
    row |= {"NAME": metadata["name"], "STATE": state.name}
    if obj["kind"] == "Program":
        artifact = status.get("artifact") or {}
        row |= {"REVISION": artifact.get("revision"), "AGE": _age(metadata["creationTimestamp"])}
        more = {"SIZE": artifact.get("size"), "URL": artifact.get("url")}
    else:
        spec, last = obj["spec"], status.get("lastUpdate") or {}
        row |= {
            "SOURCE": source_name(origin_in(spec, ObjectKey.of(obj)), metadata["namespace"]),
            "REVISION": last.get("lastSuccessfulCommit"),
            "LAST RUN": _age(last.get("lastResyncTime")),
        }
        more = {"STACK": spec.get("stack"), "BACKEND": status.get("identity", {}).get("backend")}
    row = {name: one_line(str(value or "-")) for name, value in row.items()}
    row["NAME"] = metadata["name"]
    message = one_line(f"{state.reason}: " * (state.name == "Stalled") + state.message)
    if (
        state.name == "Ready"
        and (drift := conditions.find(status, DRIFTED)).get("status") == "True"
    ):
        message = one_line(drift["message"])
    if wide:
        row |= {name: printable(str(value or "-")) for name, value in more.items()}
    elif len(message) > _MESSAGE_WIDTH:
        message = message[: _MESSAGE_WIDTH - 3] + "..."
    return row | {"MESSAGE": message}


def source_name(origin: Origin, namespace: str) -> str | None:
    match origin.place:
        case SourceRef(kind, key):
            return f"{kind.kind}/{key.name if key.namespace == namespace else key}"
        case GitRef(repository):
            return f"{repository.url.host}/{repository.url.path.strip('/').removesuffix('.git')}"
        case FixedArtifact():
            return "artifact"
        case InPod():
            return "local"
    return None


def _age(moment: str | None) -> str | None:
    return format_age(time.time() - epoch_of(moment)) if moment else None
