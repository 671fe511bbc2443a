"""Lays out the values that a step changes, one on each line."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from agent.diffs import REFORMATTED, ResourceChange, ShownValue, ValueChange


class ValueLine(NamedTuple):
    sign: str
    label: str = ""
    text: str = ""
    old: str | None = None
    """If this is set, `text` is the new value that takes its place."""
    indent: int = 0


def value_lines(step: ResourceChange) -> Iterator[ValueLine]:
    for change in step.values or ():
        yield from _lines_of(change)
    if step.omitted_values:
        yield ValueLine(" ", text=f"({step.omitted_values} values are left out, for lack of room)")


def _lines_of(change: ValueChange) -> Iterator[ValueLine]:
    name = change.name if change.json_path is None else f"{change.name} (JSON) {change.json_path}"
    label = f"{name}: "
    note = "  (forces replacement)" if change.forces_replacement else ""
    if change.lines is not None:
        yield ValueLine("~", label, note.strip())
        for line in change.lines:
            is_gap = line == "@"
            yield ValueLine(
                " " if is_gap else line[0], text="..." if is_gap else line[1:], indent=2
            )
        if change.omitted_lines:
            left_out = f"({change.omitted_lines} changed lines are left out, for lack of room)"
            yield ValueLine(" ", text=left_out, indent=2)
    elif change.old and change.new:
        yield ValueLine("~", label, _text_of(change.new) + note, old=_text_of(change.old))
    elif change.new:
        yield ValueLine(
            "~" if REFORMATTED in change.new.marks else "+", label, _text_of(change.new) + note
        )
    elif change.old:
        yield ValueLine("-", label, _text_of(change.old) + note)
    else:
        yield ValueLine("~", label, f"(the provider reports a change){note}")


def _text_of(shown: ShownValue) -> str:
    """Return the value as JSON, so that no text can pass for a mark such as (secret)."""
    if shown.marks:
        return f"({', '.join(shown.marks)})"
    text = json.dumps(shown.value, ensure_ascii=False)
    if shown.omitted_characters:
        text += f" ({shown.omitted_characters} characters are left out)"
    return text
