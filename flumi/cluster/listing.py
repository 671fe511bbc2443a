"""Formats the output of `flumi get`."""

import json
import time

import click

from fileserver.errors import InvalidProgram
from fileserver.yaml_writer import dump_manifest
from flumi.cluster.state import one_line, printable, state_of
from flumi.errors import FlumiError
from kube.durations import format_age
from kube.objects import Json, epoch_of

_COLOURS = {"Ready": "green", "Stalled": "red", "Retrying": "red"}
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
    rows = [_row(obj, namespaces=namespaces, wide=wide) for obj in objects]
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
        source = spec.get("fluxSource", {}).get("sourceRef") or spec.get("programRef")
        row |= {
            "SOURCE": source and f"{source.get('kind', 'Program')}/{source['name']}",
            "REVISION": last.get("lastSuccessfulCommit"),
            "LAST RUN": _age(last.get("lastResyncTime")),
        }
        more = {"STACK": spec.get("stack"), "BACKEND": status.get("identity", {}).get("backend")}
    row = {name: one_line(str(value or "-")) for name, value in row.items()}
    row["NAME"] = metadata["name"]
    message = one_line(f"{state.reason}: " * (state.name == "Stalled") + state.message)
    if wide:
        row |= {name: printable(str(value or "-")) for name, value in more.items()}
    elif len(message) > _MESSAGE_WIDTH:
        message = message[: _MESSAGE_WIDTH - 3] + "..."
    return row | {"MESSAGE": message}


def _age(moment: str | None) -> str | None:
    return format_age(time.time() - epoch_of(moment)) if moment else None
