"""Splits a secret into the parts that a provider may echo by themselves."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from agent.redaction.names import is_credential, is_setting
from agent.redaction.urls import credentials_in

MAX_PARTS = 2000
_MAX_DEPTH = 32
_ASSIGNMENT = re.compile(r"""(?:- |export )?["']?([\w. -]{1,64}?)["']?(?: *= *|: +)([^=].*)""")
# These hold a credential among other text: "user=a password=b", "a:b@tcp(db)/c", "Bearer b", and
# a URL with a token in place of its user.
_INLINE_ASSIGNMENT = re.compile(r"""(?<![\w.-])([\w.-]{1,64})=('[^']*'|"[^"]*"|[^\s;&]+)""")
_WRAPPED_CREDENTIAL = re.compile(
    r"^[^:\s]{0,255}:(.+)@(?:tcp|unix)\(|^(?:Bearer|Basic|[Tt]oken) (\S+)$|://([\w.~-]{16,1000})@"
)
_PEM_BOUNDARY = re.compile(r"-----(?:BEGIN|END) [\w ]+-----")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{12,}={0,2}")
_SETTING_VALUE = re.compile(r"[\w.:/@-]{1,200}|\w+://.*")


class NamedValue(NamedTuple):
    name: str
    value: str


class Part(NamedTuple):
    text: str
    hides_outputs: bool
    """If this is false, the part may well be plain, so it is masked only in messages."""


def parts_of(secret: str) -> list[Part]:
    """Return the secret itself, and its fields, lines and URL passwords."""
    return list(islice(_parts(secret, hides_outputs=True, depth=0), MAX_PARTS))


def is_guessable(text: str) -> bool:
    """Return whether plain text may hold this by chance, as with "root" or "production"."""
    return len(text) < 8 or (len(text) <= 10 and text.isalpha() and text.islower())


def is_ordinary(text: str) -> bool:
    """Return whether this is a short word or number, which a plain value may even equal."""
    return is_guessable(text) and (text.isalpha() or text.isdigit())


def _parts(text: str, hides_outputs: bool, depth: int) -> Iterator[Part]:
    yield Part(text, hides_outputs)
    if depth >= _MAX_DEPTH:
        return
    text = text.strip()
    if (structure := _parsed(text)) is not None:
        yield from _fields("", structure, depth + 1)
        return
    yield from (Part(credential, hides_outputs=True) for credential in credentials_in(text))
    for credential in _inner_credentials(text):
        yield from _parts(credential, hides_outputs=True, depth=depth + 1)
    if decoded := _decoded(text):
        yield from _parts(decoded, hides_outputs, depth + 1)
    for line in map(str.strip, text.splitlines()):
        if _ASSIGNMENT.fullmatch(line):
            # A connection string has several assignments on one line.
            pieces = dict.fromkeys([line, *map(str.strip, line.split(";"))])
            for assignment in filter(None, map(_ASSIGNMENT.fullmatch, pieces)):
                yield from _fields(assignment[1], assignment[2].strip("\"',"), depth + 1)
            if not is_setting(re.split("[:=]", line)[0].strip()):
                yield Part(line, hides_outputs=False)
        elif line != text and not is_ordinary(line) and not _PEM_BOUNDARY.fullmatch(line):
            yield Part(line, hides_outputs and not line.endswith(":"))


def _inner_credentials(text: str) -> Iterator[str]:
    # A comma may be part of the credential, or may start the next assignment.
    for reading in {text, re.sub(r",(?=\w{1,64}=)", ";", text)}:
        found_in_reading = _INLINE_ASSIGNMENT.findall(reading)
        yield from (value.strip("'\"") for name, value in found_in_reading if is_credential(name))
    for found in _WRAPPED_CREDENTIAL.finditer(text):
        yield from filter(None, found.groups())


def _fields(name: str, value: Any, depth: int) -> Iterator[Part]:
    if isinstance(value, dict | list) and depth < _MAX_DEPTH:
        named = value.items() if isinstance(value, dict) else ((name, item) for item in value)
        for inner_name, inner in named:
            yield from _fields(inner_name, inner, depth + 1)
    elif isinstance(value, str | int) and not isinstance(value, bool):
        text = str(value)
        if is_credential(name):
            yield from _parts(text, hides_outputs=True, depth=depth)
        elif is_plain(NamedValue(name, text)):
            yield from (Part(credential, hides_outputs=True) for credential in credentials_in(text))
        elif not is_ordinary(text):
            yield from _parts(text, hides_outputs=False, depth=depth)


def is_plain(named: NamedValue) -> bool:
    """Return whether this is a setting. SERVICE_ACCOUNT, for one, may instead hold a whole key."""
    return is_setting(named.name) and bool(_SETTING_VALUE.fullmatch(named.value.strip()))


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text) if text.startswith(("{", "[")) else None
    return None


def _decoded(text: str) -> str:
    """Return the text that this is the base64 form of, or "" if there is none."""
    with suppress(ValueError):
        decoded = base64.b64decode(text).decode() if _BASE64.fullmatch(text) else ""
        return decoded if "".join(decoded.split()).isprintable() else ""
    return ""
