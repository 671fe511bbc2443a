"""Lays out rows as a table for a terminal."""

import time

import click

from controllers.api.stack import FAILED, SUCCEEDED
from controllers.api.summary import StackState
from flumi.text import one_line
from kube.durations import format_age
from kube.objects import epoch_of

TableRow = dict[str, str]
"""The text of each cell, by its column's heading."""

_COLOURS: dict[str, str] = {
    StackState.READY: "green",
    StackState.STALLED: "red",
    StackState.FAILED: "red",
    SUCCEEDED: "green",
    FAILED: "red",
}
_GAP = "   "


def aligned(rows: list[TableRow]) -> str:
    """Return the table, with STATE in colour. click removes colours where they are unwanted."""
    widths = {name: max(len(name), *(len(row[name]) for row in rows)) for name in rows[0]}
    lines = [_GAP.join(name.ljust(width) for name, width in widths.items())]
    for row in rows:
        cells = {name: row[name].ljust(width) for name, width in widths.items()}
        cells["STATE"] = click.style(cells["STATE"], fg=_COLOURS.get(row["STATE"], "yellow"))
        lines.append(_GAP.join(cells.values()))
    return "".join(f"{line.rstrip()}\n" for line in lines)


def cell(text: str | None) -> str:
    return one_line(text or "-")


def age_cell(moment: str | None) -> str:
    """Return how long ago the moment was. Another operator's status may have no valid time."""
    try:
        return format_age(time.time() - epoch_of(moment)) if moment else "-"
    except ValueError:
        return "-"
