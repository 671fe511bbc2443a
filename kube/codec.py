"""Reads and writes the API server's JSON.

The API server accepts nesting ten times deeper than orjson reads. One such object must not make
a whole list unreadable, so whatever lies below DEPTH_KEPT levels is read as null. Consumers
refuse objects far shallower than that, and so never act on a shortened one.
"""

import re
from typing import Any

import orjson

DEPTH_KEPT = 512

_STRING_OR_BRACKET = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|[\[\]{}]')


def decode(raw: bytes) -> Any:
    try:
        return orjson.loads(raw)
    except orjson.JSONDecodeError:
        return orjson.loads(_without_depths(raw))


def _without_depths(raw: bytes) -> bytes:
    kept = bytearray()
    depth = resume_at = 0
    for token in _STRING_OR_BRACKET.finditer(raw):
        first = raw[token.start()]
        if first in b"[{":
            depth += 1
            if depth == DEPTH_KEPT + 1:
                kept += raw[resume_at : token.start()] + b"null"
        elif first in b"]}":
            if depth == DEPTH_KEPT + 1:
                resume_at = token.end()
            depth -= 1
    return bytes(kept + raw[resume_at:])


def compact_json(value: Any) -> bytes:
    # Copied, because orjson's result keeps the whole of its larger working buffer.
    return bytes(memoryview(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)))
