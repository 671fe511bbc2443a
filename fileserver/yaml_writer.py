"""Writes JSON data as block YAML that every parser reads back unchanged.

YAML parsers disagree on which unquoted words are numbers, booleans or dates (`1e3`, `08`, `y`), so
no list of words to quote can be complete. This writer leaves a string unquoted only if no other
type can start with the same characters.

flumi does not use a library for this, because the output is the artifact format. Its bytes must not
change with a dependency or with Python's Unicode tables.
"""

import re
from collections.abc import Iterable
from typing import Any

from fileserver.errors import InvalidProgram

MAX_DEPTH = 100
MAX_CHARACTERS = 32 * 2**20
TOO_DEEP = f"program is nested more than {MAX_DEPTH} levels deep: flatten it, or use files"

_INDENTS = ["  " * depth for depth in range(MAX_DEPTH + 1)]
# Below this depth, multi-line text is quoted. Indenting each line could multiply its size.
_MAX_BLOCK_DEPTH = 16
# Parsers look for a key's colon in its first 1024 characters only. A key longer than this limit is
# written in the explicit form, `? key`.
_MAX_SIMPLE_KEY = 250

_BARE = re.compile(r"(?:[A-Za-z_/$]|\.\.?/)(?:[!-9;-~]+|:(?=[!-~])| +(?=[!\"$-~]))*+").fullmatch
_KEYWORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_UNPRINTABLE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff"
_HAS_UNPRINTABLE = re.compile(rf"[{_UNPRINTABLE}]").search
_TO_ESCAPE = re.compile(rf'["\\\t\n{_UNPRINTABLE}]')
_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_LINE_START = re.compile(r"\n(?=[^\n])")

# A layout lists the keys that are written first in a map, each with the layout of its value. "*"
# matches any key. All other keys follow in sorted order.
_Layout = dict[str, Any]
_RESOURCES: _Layout = {"*": {"type": {}, "name": {}, "properties": {}, "get": {}, "options": {}}}
_DECLARATIONS: _Layout = {"*": {"type": {}}}
_DEFINITIONS: _Layout = {"variables": {}, "resources": _RESOURCES, "outputs": {}}
_PROJECT: _Layout = {
    "name": {},
    "runtime": {"name": {}},
    "description": {},
    "packages": {},
    "config": _DECLARATIONS,
    "configuration": _DECLARATIONS,
    "components": {"*": {"name": {}, "description": {}, "inputs": _DECLARATIONS, **_DEFINITIONS}},
    **_DEFINITIONS,
}
_MANIFEST: _Layout = {"apiVersion": {}, "kind": {}, "metadata": {}, "program": _PROJECT}


def dump_project(project: dict[str, Any]) -> bytes:
    return _dump(project, _PROJECT)


def dump_manifest(obj: dict[str, Any]) -> bytes:
    return _dump(obj, _MANIFEST)


def _dump(document: dict[str, Any], layout: _Layout) -> bytes:
    writer = _Writer()
    writer.mapping(document, 0, "", layout)
    if sum(map(len, writer.parts)) > MAX_CHARACTERS:
        raise InvalidProgram(f"Pulumi.yaml would exceed {MAX_CHARACTERS >> 20} MiB: split it up")
    return "".join(writer.parts).encode()


class _Writer:
    """Collects the output in `parts`.

    `lead` is written before a collection's first entry. It is the indentation, or is empty when the
    collection follows a dash.
    """

    def __init__(self) -> None:
        self.parts: list[str] = []
        self._keys: dict[str, str] = {}

    def mapping(self, node: dict[str, Any], depth: int, lead: str, layout: _Layout | None) -> None:
        indent = _indent(depth)
        for key in _ordered(node, layout) if layout else sorted(node):
            text = self._keys.get(key) or self._keys.setdefault(key, _inline_string(key))
            if len(text) > _MAX_SIMPLE_KEY:
                text = f"? {text}\n{indent}"
            value = node[key]
            kind = type(value)
            if kind is dict and value:
                self.parts += (lead, text, ":\n")
                inner = layout and (layout.get(key) or layout.get("*"))
                self.mapping(value, depth + 1, _INDENTS[depth + 1], inner)
            elif kind is list and value:
                self.parts += (lead, text, ":\n")
                self.sequence(value, depth + 1, _INDENTS[depth + 1])
            else:
                self.parts += (lead, text, ": ", _scalar(value, depth + 1), "\n")
            lead = indent

    def sequence(self, node: list[Any], depth: int, lead: str) -> None:
        indent = _indent(depth)
        for value in node:
            self.parts += (lead, "- ")
            kind = type(value)
            if kind is dict and value:
                self.mapping(value, depth + 1, "", None)
            elif kind is list and value:
                self.sequence(value, depth + 1, "")
            else:
                self.parts += (_scalar(value, depth + 1), "\n")
            lead = indent


def _indent(depth: int) -> str:
    if depth >= MAX_DEPTH:
        raise InvalidProgram(TOO_DEEP)
    return _INDENTS[depth]


def _ordered(node: dict[str, Any], layout: _Layout) -> Iterable[str]:
    return [key for key in layout if key in node] + sorted(node.keys() - layout.keys())


def _scalar(value: Any, depth: int) -> str:
    kind = type(value)
    if kind is str:
        if "\n" in value and depth <= _MAX_BLOCK_DEPTH and _suits_a_block(value):
            return _block(value, depth)
        return _inline_string(value)
    if kind is bool:
        return "true" if value else "false"
    if kind is float:
        return _float(value)
    return "null" if value is None else str(value)  # An integer, {} or [].


def _inline_string(text: str) -> str:
    if _BARE(text) and (len(text) > 5 or text.lower() not in _KEYWORDS):
        return text
    return f'"{_TO_ESCAPE.sub(_escape, text)}"'


def _escape(match: re.Match[str]) -> str:
    return _SHORT_ESCAPES.get(match[0]) or f"\\u{ord(match[0]):04X}"


def _suits_a_block(text: str) -> bool:
    # Parsers take a block's indentation from its first line, which must not start with white space.
    return text[0] not in " \t\n" and not _HAS_UNPRINTABLE(text)


def _block(text: str, depth: int) -> str:
    if text.endswith("\n\n"):
        header = "|+"
    elif text.endswith("\n"):
        header = "|"
    else:
        header = "|-"
    return header + _LINE_START.sub("\n" + _INDENTS[depth], "\n" + text.removesuffix("\n"))


def _float(number: float) -> str:
    if number.is_integer() and abs(number) < 2**63:
        return str(int(number))  # The API server also treats 1.0 and 1 as the same number.
    digits, e, exponent = repr(number).partition("e")
    if "." not in digits:  # YAML 1.1 reads 1e+21 as a string, and 1.0e+21 as a number.
        digits += ".0"
    return f"{digits}{e}{exponent}"
