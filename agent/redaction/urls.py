"""Finds the credentials in URLs, and decodes URL-encoded text.

A URL parser is of no use here. A password may hold an unescaped "@" or "/", and a URL that cannot
be parsed is the one that an error message quotes.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import unquote

from agent.redaction.names import is_credential

Span = tuple[int, int]

_SIGNATURES = ("sig", "signature", "x-amz-signature", "x-goog-signature")
_ESCAPED_CHARACTER = re.compile(r"%[c-f][\da-f](?:%[89ab][\da-f]){1,3}|%[0-7][\da-f]", re.I | re.A)


class _Patterns:
    def __init__(self, end: str) -> None:
        """Compile the patterns for a URL that ends at any character of the class `end`."""
        # The password reaches to the last "@" before the next parameter or URL. But in
        # http://host:80/@scope, the digits are a port, and "@sha256:" starts an image's digest.
        port = r"(?:(?<=http:)|(?<=https:))//[^/:]{1,255}:\d+[/?#]"
        password = rf"((?:(?![?&]\w+=|://)[^{end}]){{1,1000}})"
        self.login = re.compile(rf":(?!{port})//[^/:?#\[{end}]{{0,255}}:{password}@(?!sha\d+:)")
        self.parameter = re.compile(rf"[?&]([\w.-]{{1,64}})=(?=([^&{end}]{{1,4000}}))")


_IN_TEXT = _Patterns(r'\s"')
_ALONE = _Patterns(r"\n")


def credential_spans(text: str, *, is_url: bool = False) -> Iterator[Span]:
    """Yield where the credentials are. If the text is one URL, they may hold spaces and quotes."""
    if "://" in text:
        patterns = _ALONE if is_url else _IN_TEXT
        yield from (login.span(1) for login in patterns.login.finditer(text))
        for parameter in patterns.parameter.finditer(text):
            if is_credential(parameter[1]) or parameter[1].lower() in _SIGNATURES:
                yield parameter.span(2)


def credentials_in(value: str) -> set[str]:
    """Return the credentials of the URLs in a value, both as written and decoded."""
    spans = {*credential_spans(value), *credential_spans(value, is_url=True)}
    found = {value[start:end] for start, end in spans}
    return found | set(map(unquote, found))


class DecodedText(NamedTuple):
    """A text after decoding, with what it takes to find a position in the original."""

    text: str
    escapes: Sequence[int] = ()
    """The position in `text` of each character that was escaped."""
    shifts: Sequence[int] = (0,)
    """How much longer the original is after no escape, after one, and so on."""

    def original_span(self, span: Span) -> Span:
        start, end = (place + self.shifts[bisect_left(self.escapes, place)] for place in span)
        return start, end


def url_decodings(text: str) -> Iterator[DecodedText]:
    """Yield each other text that this may be the URL-encoded form of. A "+" may be a space."""
    if "%" not in text and "+" not in text:
        return
    found = [escape.span() for escape in _ESCAPED_CHARACTER.finditer(text)]
    shifts = [0, *accumulate(end - start - 1 for start, end in found)]
    escapes = [start - shift for (start, _), shift in zip(found, shifts, strict=False)]
    for variant in {text, text.replace("+", " ")}:
        if (decoded := _ESCAPED_CHARACTER.sub(lambda e: unquote(e[0])[0], variant)) != text:
            yield DecodedText(decoded, escapes, shifts)
