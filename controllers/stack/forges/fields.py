"""Reads fields from a forge's JSON, and checks their types. A path has the form "head.sha"."""

import re
from datetime import datetime
from typing import TypeVar

T = TypeVar("T")

_COMMIT_HASH = re.compile(r"[0-9a-f]{40}")


class Malformed(Exception):
    """The message names the field. It never quotes the answer."""


def is_commit_hash(text: str) -> bool:
    return bool(_COMMIT_HASH.fullmatch(text))


def optional(data: object, path: str, kind: type[T]) -> T | None:
    """Return None if the field, or an object on the way to it, is missing or null."""
    for name in path.split("."):
        if data is None:
            return None
        if not isinstance(data, dict):
            raise Malformed(f"{path} is not in an object")
        data = data.get(name)
    if data is None:
        return None
    # The exact type is compared, because Python counts true and false as integers.
    if type(data) is not kind:
        raise Malformed(f"{path} has the wrong type")
    return data


def required(data: object, path: str, kind: type[T]) -> T:
    value = optional(data, path, kind)
    if value is None:
        raise Malformed(f"{path} is missing")
    return value


def one_of(data: object, path: str, *choices: str) -> str:
    value = required(data, path, str)
    if value not in choices:
        raise Malformed(f"{path} has an unknown value")
    return value


def commit_hash(data: object, path: str) -> str:
    """Return the hash, or an empty string if the field has no value."""
    value = optional(data, path, str) or ""
    if value and not is_commit_hash(value):
        raise Malformed(f"{path} is not a hash of 40 hex digits")
    return value


def epoch_seconds(data: object, path: str) -> float:
    """Return the time, or 0 if the field has no value."""
    value = optional(data, path, str)
    try:
        return datetime.fromisoformat(value).timestamp() if value else 0
    except (ValueError, OverflowError, OSError):
        raise Malformed(f"{path} is not a time") from None
