"""Shows a change to a long text in little room: as a line diff, or around the first difference."""

import os
from itertools import groupby

from agent.diffs import ShownValue
from agent.engine.changes.alignment import aligned
from agent.engine.changes.values import VOLATILE_VALUE

MAX_CHARACTERS = 2000
MAX_LINES = 400
_MAX_DIFF_CHARACTERS = 32_000
_CONTEXT_LINES = 3
_CONTEXT_CHARACTERS = 100
_GAP = "@"


def has_several_lines(text: str) -> bool:
    return "\n" in text.rstrip("\n")


def excerpt(text: str, other: str) -> ShownValue:
    """Return the text, or the part of it in which it starts to differ from the other."""
    if len(text) <= MAX_CHARACTERS:
        return ShownValue(value=text)
    same = os.path.commonprefix([text, other])  # noqa: RUF071  # These are texts, not paths.
    start = max(0, len(same) - _CONTEXT_CHARACTERS)
    part = text[start : start + MAX_CHARACTERS]
    before = "..." if start else ""
    after = "..." if start + len(part) < len(text) else ""
    return ShownValue(value=before + part + after, omitted_characters=len(text) - len(part))


def line_diff(old: str | None, new: str | None) -> tuple[tuple[str, ...], int]:
    """Return the first lines of the diff, and how many changed lines are left out."""
    lines = _near_changes(_compared_lines(old, new))
    kept = []
    room = _MAX_DIFF_CHARACTERS
    for line in lines[:MAX_LINES]:
        room -= len(line)
        if room < 0:
            break
        kept.append(line.replace(VOLATILE_VALUE, "(volatile)"))
    return tuple(kept), sum(line[0] in "-+" for line in lines[len(kept) :])


def _compared_lines(old_text: str | None, new_text: str | None) -> list[str]:
    """Return every line after its sign. In each run of changes, the removed lines come first."""
    old = _lines_of(old_text, new_text)
    new = _lines_of(new_text, old_text)
    pairs = [
        (None if left is None else old[left], None if right is None else new[right])
        for left, right in aligned(old, new)
    ]
    lines = []
    for is_same, group in groupby(pairs, key=lambda pair: pair[0] == pair[1]):
        run = list(group)
        lines += [_signed(" " if is_same else "-", a, b) for a, b in run if a is not None]
        lines += [_signed("+", b, a) for a, b in run if b is not None and not is_same]
    return lines


def _lines_of(text: str | None, other: str | None) -> list[str]:
    """Split the text. A final line end shows, as an empty line, only if the other text lacks it."""
    if text is None:
        return []
    return (text.removesuffix("\n") if other is None or other.endswith("\n") else text).split("\n")


def _signed(sign: str, line: str, other: str | None) -> str:
    shown = excerpt(line, other or "")
    left_out = shown.omitted_characters
    return f"{sign}{shown.value}" + (f" ({left_out} characters are left out)" if left_out else "")


def _near_changes(lines: list[str]) -> list[str]:
    """Keep the changed lines with some context, and put a gap in place of the others."""
    changed = (number for number, line in enumerate(lines) if line[0] != " ")
    near = {n + step for n in changed for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
    kept = []
    for is_near, numbers in groupby(range(len(lines)), key=near.__contains__):
        kept += [lines[number] for number in numbers] if is_near else [_GAP]
    return kept
