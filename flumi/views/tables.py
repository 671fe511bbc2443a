"""Lays out rows as a table for a terminal."""

import re
import time
from collections.abc import Collection, Sequence

import click

from controllers.api.stack import FAILED, SUCCEEDED, ClosedWindow
from controllers.api.summary import StackState
from flumi.text import one_line
from kube.durations import format_age
from kube.objects import epoch_of

TableRow = dict[str, str]
"""The text of each cell, by its column's heading."""

EMPTY = "-"

_COLOURS: dict[str, str] = {
    StackState.READY: "green",
    StackState.STALLED: "red",
    StackState.FAILED: "red",
    SUCCEEDED: "green",
    FAILED: "red",
}
_GAP = "   "
_SHORT_WORD = re.compile(r"[-0-9A-Za-z]{1,39}")
"""Most cells are like this. `one_line` would leave them as they are, but takes longer."""


class Layout:
    """The columns of a table. A column grows when a later row needs more room."""

    def __init__(self, rows: Sequence[TableRow], without: Collection[str] = ()) -> None:
        names = (name for name in rows[0] if name not in without)
        self._widths = {name: max(len(name), *(len(row[name]) for row in rows)) for name in names}

    def heading(self) -> str:
        names = (name.ljust(width) for name, width in self._widths.items())
        return _GAP.join(names).rstrip() + "\n"

    def line(self, row: TableRow) -> str:
        """Return the row, with STATE in colour. click removes colours where they are unwanted."""
        cells = []
        for name, width in self._widths.items():
            text = row[name].ljust(width)
            self._widths[name] = len(text)
            if name == "STATE":
                text = click.style(text, fg=_COLOURS.get(row[name], "yellow"))
            cells.append(text)
        return _GAP.join(cells).rstrip() + "\n"


def aligned(rows: Sequence[TableRow], optional: Collection[str] = ()) -> str:
    """Return the table. An `optional` column is left out if no row has a value for it."""
    unused = {name for name in optional if all(row.get(name, EMPTY) == EMPTY for row in rows)}
    layout = Layout(rows, without=unused)
    return layout.heading() + "".join(map(layout.line, rows))


def cell(text: str | None) -> str:
    if not text:
        return EMPTY
    return text if _SHORT_WORD.fullmatch(text) else one_line(text)


def age_cell(moment: str | None) -> str:
    """Return how long ago the moment was. Another operator's status may have no valid time."""
    try:
        return format_age(time.time() - epoch_of(moment)) if moment else EMPTY
    except ValueError:
        return EMPTY


def window_cell(window: ClosedWindow | None) -> str:
    if window is None or not window.next_opening:
        return cell(window.name if window else None)
    return cell(f"{window.name}, until {window.next_opening}")
