"""Reads YAML and JSON into plain data, and records the line number of each key."""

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
from flumi.manifests.spaces import cause_of_error, odd_space_in

MAX_FILE_BYTES = 64 * 2**20
MAX_DEPTH = 200
MAX_ALIASED_VALUES = 1_000_000

_TAG = "tag:yaml.org,2002:"
_TYPES = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}
_JSON_STRING_OR_TAB = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|\t')
_NOT_SPACE = re.compile(r"[^ \t\r\n]")


class UnreadableFile(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class LocatedDict(dict[str, Any]):
    """A map that knows the line where it starts and the line of each of its keys."""

    __slots__ = ("line", "lines", "odd_spaces", "repeated")

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}
        self.repeated: list[tuple[int, str]] = []
        """On a document's top map: the line and name of each duplicate key in the document."""
        self.odd_spaces: list[tuple[int, str]] = []
        """On a document's top map: the line and description of each odd space in unquoted text."""

    def line_of(self, keys: Sequence[str]) -> int:
        """Return the line of the deepest key on this path that exists."""
        node: Any = self
        line = self.line
        for key in keys:
            if isinstance(node, list) and key.isdigit() and int(key) < len(node):
                node = node[int(key)]
                line = node.line if isinstance(node, LocatedDict) else line
            elif isinstance(node, LocatedDict) and key in node:
                line = node.lines[key]
                node = node[key]
            else:
                break
        return line


def read_documents(content: bytes, dialect: Dialect) -> Iterator[Any]:
    if len(content) > MAX_FILE_BYTES:
        raise UnreadableFile(1, f"the file is larger than {MAX_FILE_BYTES >> 20} MiB")
    text = _decoded(content)
    sequence = _json_as_sequence(text)
    reader = _DocumentBuilder(sequence or text, dialect)
    try:
        yield from reader.items() if sequence else reader.documents()
    except yaml.MarkedYAMLError as error:
        # Do not use str(error). It quotes the line, which may belong to a Secret.
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(filter(None, (error.context, error.problem)))
        line = mark.line + 1 if mark else 1
        line, cause = cause_of_error(text, line) or (line, cause)
        raise UnreadableFile(line, f"invalid YAML: {cause}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise UnreadableFile(line, f"invalid YAML: {error.reason}") from None


def _decoded(content: bytes) -> str:
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise UnreadableFile(
            line, "the file is not UTF-8: save it again in that encoding"
        ) from None
    # Files that were joined with cat can have a byte order mark after each separator.
    return re.sub(r"(?m)^(---\s*\n)\ufeff", r"\1", text)


def _json_as_sequence(text: str) -> str | None:
    """Rewrite a stream of JSON objects as one YAML list, keeping every value on its line.

    Return None if the text is not such a stream.
    """
    objects = []
    end = 0
    while start := _NOT_SPACE.search(text, end):
        if start[0] != "{":
            return None
        try:
            before = end
            end = json.JSONDecoder().raw_decode(text, start.start())[1]
        except (ValueError, RecursionError):
            return None
        objects.append(_JSON_STRING_OR_TAB.sub(_json_token_as_yaml, text[before:end]))
    return f"[{','.join(objects)}]"


def _json_token_as_yaml(token: re.Match[str]) -> str:
    """Rewrite the JSON that is not valid YAML: tabs, some characters and escapes, and long keys."""
    if token[0] == "\t":
        return " "
    string: str = json.loads(token[1])
    whole = string.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    escaped = whole.encode("unicode_escape").decode().replace('"', '\\"')
    return f'? "{escaped}"{token[2].expandtabs(1)}' if token[2] else f'"{escaped}"'


class _DocumentBuilder:
    """Builds values from the parser's events, because libyaml's own builder has no depth limit."""

    def __init__(self, text: str, dialect: Dialect) -> None:
        self._next: Callable[[], Any] = yaml.CBaseLoader(text).get_event
        self._dialect = dialect
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        self._aliased = 0
        self._repeated: list[tuple[int, str]] = []
        self._odd_spaces: list[tuple[int, str]] = []

    def documents(self) -> Iterator[Any]:
        while (event := self._next()) is not None:
            if isinstance(event, yaml.DocumentStartEvent):
                yield self._document(self._next())

    def items(self) -> Iterator[Any]:
        while (event := self._next()) is not None:
            if isinstance(event, yaml.MappingStartEvent):
                yield self._document(event)

    def _document(self, start: Any) -> Any:
        self._anchors = {}
        self._repeated = []
        self._aliased = 0
        self._odd_spaces = []
        document = self._value(start, 0)
        if isinstance(document, LocatedDict):
            document.repeated = self._repeated
            document.odd_spaces = self._odd_spaces
        return document

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        before = self._values
        self._values += 1
        value: Any
        if kind is yaml.ScalarEvent:
            value = self._scalar(event)
            if type(value) in (int, float):
                if not math.isfinite(value):
                    raise _error_at(
                        event, f"Kubernetes cannot store {event.value}: put it in quotes"
                    )
                value = as_stored(value)
        elif kind is yaml.AliasEvent:
            return self._alias(event)
        elif depth >= MAX_DEPTH:
            raise _error_at(event, f"this is nested more than {MAX_DEPTH} levels deep")
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(event, depth + 1)
        else:
            value = self._sequence(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _sequence(self, depth: int) -> list[Any]:
        items: list[Any] = []
        while True:
            event = self._next()
            if type(event) is yaml.SequenceEndEvent:
                return items
            items.append(self._value(event, depth))

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _error_at(event, "this alias names no anchor that ends above it in this document")
        value, size = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise _error_at(event, f"aliases repeat more than {MAX_ALIASED_VALUES:,} values")
        return value

    def _mapping(self, start: Any, depth: int) -> LocatedDict:
        mapping = LocatedDict(start.start_mark.line + 1)
        written = set()
        while True:
            event = self._next()
            if type(event) is yaml.MappingEndEvent:
                return mapping
            if type(event) is yaml.ScalarEvent and event.value == "<<" and event.implicit[0]:
                _merge(mapping, self._value(self._next(), depth), event)
                continue
            key = self._key(event, depth)
            line = event.start_mark.line + 1
            if key in written:
                self._repeated.append((line, key))
            written.add(key)
            mapping[key] = self._value(self._next(), depth)
            mapping.lines[key] = line

    def _key(self, event: Any, depth: int) -> str:
        plain = type(event) is yaml.ScalarEvent and not event.anchor
        key = self._scalar(event) if plain else self._value(event, depth)
        if isinstance(key, str):
            return key
        if isinstance(key, int) and key < 2**63:
            return json.dumps(key)
        # kubectl rounds a float key to about seven digits, in a notation that depends on its size.
        # Accept only the floats that it leaves unchanged.
        if isinstance(key, float) and 1e-4 <= abs(key) < 1e5 and float(f"{key:g}") == key:
            return f"{key:g}"
        raise _error_at(event, "kubectl would not keep this key as it is written: put it in quotes")

    def _scalar(self, event: Any) -> Any:
        if not event.style and (advice := odd_space_in(event.value)):
            self._odd_spaces.append((event.start_mark.line + 1, advice))
        if event.tag is None:
            return event.value if event.style else self._dialect.resolve(event.value)
        tag = event.tag.removeprefix(_TAG)
        if tag == "binary":
            try:
                return base64.b64decode(event.value).decode(errors="replace")
            except (binascii.Error, ValueError):
                raise _error_at(event, "this !!binary value is not base64") from None
        if tag not in _TYPES:
            return event.value
        value = self._dialect.resolve(event.value)
        if type(value) not in _TYPES[tag]:
            raise _error_at(event, f"this value does not match its tag {quoted('!!' + tag)}")
        return value


def _merge(mapping: LocatedDict, merged: Any, event: Any) -> None:
    """Apply a `<<` key as kubectl does.

    It overrides the keys above it. In a list of merged maps, the first map wins.
    """
    sources = merged if isinstance(merged, list) else [merged]
    for source in reversed(sources):
        if not isinstance(source, LocatedDict):
            raise _error_at(event, "<< must be followed by a map, or a list of maps")
        mapping.update(source)
        mapping.lines.update(source.lines)


def _error_at(event: Any, cause: str) -> UnreadableFile:
    return UnreadableFile(event.start_mark.line + 1, cause)
