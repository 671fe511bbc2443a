"""Names the characters that look like a space, but that YAML does not read as one."""

import re
import unicodedata
from contextlib import suppress

import yaml

_ODD = "[\u00a0\u2000-\u200b\u202f\u205f\u3000]"
_AROUND_WORD = re.compile(rf"^(?:[\w./-]*:|-)?({_ODD})|({_ODD})$")
_IN_LAYOUT = re.compile(rf"^[ -]*(?:[^\s:#]+:)?({_ODD})")
_TAB_IN_INDENTATION = re.compile(r" *\t")


def odd_space_in(unquoted: str) -> str | None:
    """Describe an odd space that was probably meant as part of the layout around this text."""
    found = None if unquoted.isascii() else _AROUND_WORD.search(unquoted)
    return _advice(found[1] or found[2]) if found else None


def cause_of_error(text: str, error_line: int) -> tuple[int, str] | None:
    """Return the line and the description of a tab or an odd space that caused a syntax error."""
    lines = dict(enumerate(text.splitlines(), start=1))
    if _TAB_IN_INDENTATION.match(lines.get(error_line, "")):
        return error_line, "this line is indented with a tab: use spaces"
    # The parser takes an odd space for text, so it fails only on a later line.
    for number in range(_last_line_read(text), error_line + 1):
        if found := _IN_LAYOUT.match(lines.get(number, "")):
            return number, _advice(found[1])
    return None


def _last_line_read(text: str) -> int:
    """Return the line where the last event before the error starts, or where a block text ends."""
    line = 1
    with suppress(yaml.YAMLError):
        for event in yaml.parse(text, yaml.CBaseLoader):
            mark = event.end_mark if getattr(event, "style", None) else event.start_mark
            line = mark.line + 1 if mark else line
    return line


def _advice(character: str) -> str:
    name = unicodedata.name(character).lower()
    return (
        f"this line has the character U+{ord(character):04X} ({name}), which YAML reads as text:"
        " use a plain space"
    )
