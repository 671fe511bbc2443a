"""Reads and writes the API server's JSON.

The API server accepts nesting ten times deeper than orjson can read. One such object must not make
a whole list unreadable, so values nested deeper than DEPTH_KEPT levels are read as null. Callers
reject objects that are far less deep than that, so they never act on a truncated one.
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
        return orjson.loads(_with_deep_values_as_null(raw))


def _with_deep_values_as_null(raw: bytes) -> bytes:
    kept = bytearray()
    depth = 0
    resume_at = 0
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
    # Copy the bytes, because the object that orjson returns keeps a larger buffer allocated.
    return bytes(memoryview(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)))
