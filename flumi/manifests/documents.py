"""Reads YAML and JSON into plain data that remembers its lines."""

import base64
import binascii
import codecs
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import yaml

from fileserver.suggestions import quoted
from flumi.manifests.scalars import Dialect, as_stored

MAX_FILE_BYTES = 64 * 2**20
MAX_DEPTH = 200
MAX_ALIASED_VALUES = 1_000_000

_TAG = "tag:yaml.org,2002:"
_TYPES = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}
_JSON_STRING_OR_TAB = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|\t')
_NOT_SPACE = re.compile(r"[^ \t\r\n]")


class Unreadable(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class Mapping(dict[str, Any]):
    __slots__ = ("line", "lines", "repeated")

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}
        self.repeated: list[tuple[int, str]] = []
        """Of a document: the keys that any map in it has twice, with their lines."""

    def line_of(self, keys: Sequence[str]) -> int:
        """The line of the last of those keys that is there."""
        node: Any = self
        line = self.line
        for key in keys:
            if isinstance(node, list) and key.isdigit() and int(key) < len(node):
                node = node[int(key)]
            elif isinstance(node, Mapping) and key in node:
                line, node = node.lines[key], node[key]
            else:
                break
        return line


def read_documents(content: bytes, dialect: Dialect) -> Iterator[Any]:
    if len(content) > MAX_FILE_BYTES:
        raise Unreadable(1, f"the file is larger than {MAX_FILE_BYTES >> 20} MiB")
    text = _decoded(content)
    sequence = _json_as_sequence(text)
    reader = _Reader(sequence or text, dialect)
    try:
        yield from reader.items() if sequence else reader.documents()
    except yaml.MarkedYAMLError as error:
        # Never its str(), which quotes the line: that may be a Secret's.
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise Unreadable(mark.line + 1 if mark else 1, f"invalid YAML: {cause}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise Unreadable(line, f"invalid YAML: {error.reason}") from None


def _decoded(content: bytes) -> str:
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise Unreadable(line, "the file is not UTF-8: save it again in that encoding") from None
    return re.sub(r"(?m)^(---\s*\n)\ufeff", r"\1", text)  # Files that were joined with cat.


def _json_as_sequence(text: str) -> str | None:
    """Rewrites a row of JSON objects as one YAML list, with every value on the line it was on."""
    objects, end = [], 0
    while start := _NOT_SPACE.search(text, end):
        if start[0] != "{":
            return None
        try:
            before, end = end, json.JSONDecoder().raw_decode(text, start.start())[1]
        except (ValueError, RecursionError):
            return None
        objects.append(_JSON_STRING_OR_TAB.sub(_respell, text[before:end]))
    return f"[{','.join(objects)}]"


def _respell(token: re.Match[str]) -> str:
    """JSON is YAML but for tabs, some characters and escapes, and long keys."""
    if token[0] == "\t":
        return " "
    string: str = json.loads(token[1])
    whole = string.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    escaped = whole.encode("unicode_escape").decode().replace('"', '\\"')
    return f'? "{escaped}"{token[2].expandtabs(1)}' if token[2] else f'"{escaped}"'


class _Reader:
    """Builds from the parser's events, since libyaml's own builder has no limit on depth."""

    def __init__(self, text: str, dialect: Dialect) -> None:
        self._next: Callable[[], Any] = yaml.CBaseLoader(text).get_event
        self._dialect = dialect
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = self._aliased = 0
        self._repeated: list[tuple[int, str]] = []

    def documents(self) -> Iterator[Any]:
        while (event := self._next()) is not None:
            if isinstance(event, yaml.DocumentStartEvent):
                yield self._document(self._next())

    def items(self) -> Iterator[Any]:
        while (event := self._next()) is not None:
            if isinstance(event, yaml.MappingStartEvent):
                yield self._document(event)

    def _document(self, start: Any) -> Any:
        self._anchors, self._repeated, self._aliased = {}, [], 0
        document = self._value(start, 0)
        if isinstance(document, Mapping):
            document.repeated = self._repeated
        return document

    def _value(self, event: Any, depth: int) -> Any:
        kind, before = type(event), self._values
        self._values += 1
        value: Any
        if kind is yaml.ScalarEvent:
            value = self._scalar(event)
            if type(value) in (int, float):
                if not math.isfinite(value):
                    raise _at(event, f"Kubernetes cannot store {event.value}: put it in quotes")
                value = as_stored(value)
        elif kind is yaml.AliasEvent:
            return self._alias(event)
        elif depth >= MAX_DEPTH:
            raise _at(event, f"this is nested more than {MAX_DEPTH} levels deep")
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(event, depth + 1)
        else:
            value = []
            while type(item := self._next()) is not yaml.SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _at(event, "this alias names no anchor that ends above it in this document")
        value, size = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise _at(event, f"aliases repeat more than {MAX_ALIASED_VALUES:,} values")
        return value

    def _mapping(self, start: Any, depth: int) -> Mapping:
        mapping, written = Mapping(start.start_mark.line + 1), set()
        while type(event := self._next()) is not yaml.MappingEndEvent:
            if type(event) is yaml.ScalarEvent and event.value == "<<" and event.implicit[0]:
                _merge(mapping, self._value(self._next(), depth), event)
                continue
            key, line = self._key(event, depth), event.start_mark.line + 1
            if key in written:
                self._repeated.append((line, key))
            written.add(key)
            mapping[key], mapping.lines[key] = self._value(self._next(), depth), line
        return mapping

    def _key(self, event: Any, depth: int) -> str:
        plain = type(event) is yaml.ScalarEvent and not event.anchor
        key = self._scalar(event) if plain else self._value(event, depth)
        if isinstance(key, str):
            return key
        if isinstance(key, int) and key < 2**63:
            return json.dumps(key)
        # kubectl keeps some seven digits of these, in a form that depends on their size.
        if isinstance(key, float) and 1e-4 <= abs(key) < 1e5 and float(f"{key:g}") == key:
            return f"{key:g}"
        raise _at(event, "this key would not stay as it is written: make it text in quotes")

    def _scalar(self, event: Any) -> Any:
        if event.tag is None:
            return event.value if event.style else self._dialect.resolve(event.value)
        tag = event.tag.removeprefix(_TAG)
        if tag == "binary":
            try:
                return base64.b64decode(event.value).decode(errors="replace")
            except (binascii.Error, ValueError):
                raise _at(event, "this !!binary value is not base64") from None
        if tag not in _TYPES:
            return event.value
        if type(value := self._dialect.resolve(event.value)) not in _TYPES[tag]:
            raise _at(event, f"this value does not suit its tag {quoted('!!' + tag)}")
        return value


def _merge(mapping: Mapping, merged: Any, event: Any) -> None:
    """As in kubectl, a merge overrides the keys above it, and of several the first wins."""
    for source in reversed(merged) if isinstance(merged, list) else [merged]:
        if not isinstance(source, Mapping):
            raise _at(event, "<< must be followed by a map, or a list of maps")
        mapping.update(source)
        mapping.lines.update(source.lines)


def _at(event: Any, cause: str) -> Unreadable:
    return Unreadable(event.start_mark.line + 1, cause)
