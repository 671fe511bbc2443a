"""Finds any of many secrets in a text, in each spelling that a message may give them."""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from agent.redaction.parts import is_guessable
from agent.redaction.urls import Span

MIN_LENGTH = 4
_MIN_BASE64_LENGTH = 6
_MAX_ENCODED_LENGTH = 2**16
# With more prefixes than this, one pass over the text is faster than one search for each.
_FEW_PREFIXES = 100
_WORD_CHARACTER = re.compile(r"[\w-]")
_RESOURCE_NAME = re.compile(r"\b[au]rn:\S+")
_GO_JSON_ESCAPES = {ord(character): f"\\u{ord(character):04x}" for character in "<>&"}
_URL_SAFE_BASE64 = str.maketrans("+/", "-_")


class SecretIndex:
    """A set of secrets to search for.

    A guessable secret is found only as a whole word, and not inside an ARN or a URN.
    """

    def __init__(self, secrets: Iterable[str]) -> None:
        self.guessable: set[str] = set()
        self._by_prefix: dict[str, set[str]] = defaultdict(set)
        for secret in {secret.strip() for secret in secrets} - {"true", "false"}:
            if len(secret) >= MIN_LENGTH:
                if is_guessable(secret):
                    self.guessable.add(secret)
                for spelling in _spellings_of(secret):
                    self._by_prefix[spelling[:MIN_LENGTH]].add(spelling)

    def spans(self, text: str, *, guessable: bool = True) -> Iterator[Span]:
        prefixes: Iterable[str] = self._by_prefix
        if len(self._by_prefix) > _FEW_PREFIXES:
            windows = (text[start : start + MIN_LENGTH] for start in range(len(text)))
            prefixes = set(filter(self._by_prefix.__contains__, windows))
        for prefix in prefixes:
            if prefix not in text:
                continue
            for spelling in self._by_prefix[prefix]:
                if spelling not in self.guessable:
                    yield from _occurrences(spelling, text)
                elif guessable:
                    yield from _whole_words(spelling, text)


def _occurrences(spelling: str, text: str) -> Iterator[Span]:
    end = 0
    while (start := text.find(spelling, end)) >= 0:
        end = start + len(spelling)
        yield start, end


def _whole_words(word: str, text: str) -> Iterator[Span]:
    text = _RESOURCE_NAME.sub(lambda name: " " * len(name[0]), text)
    for start, end in _occurrences(word, text):
        # In quoted text, an escape such as \n ends in a letter, but is not part of the next word.
        before = "" if text.endswith(("\\n", "\\t"), 0, start) else text[start - 1 : start]
        if not _WORD_CHARACTER.search(before + text[end : end + 1]):
            yield start, end


def _spellings_of(secret: str) -> set[str]:
    if len(secret) > _MAX_ENCODED_LENGTH:
        return {secret}
    as_json = json.dumps(secret, ensure_ascii=False)
    quoted = (json.dumps(secret), as_json, as_json.translate(_GO_JSON_ESCAPES), repr(secret))
    return {secret, *(text[1:-1] for text in quoted), *_base64_spellings(secret)}


def _base64_spellings(secret: str) -> Iterator[str]:
    """Yield the characters that the secret alone decides, wherever it starts in the encoded data.

    Base64 encodes three bytes at a time, so a secret can start at three different offsets.
    """
    data = secret.encode(errors="replace")
    for offset in range(3):
        encoded = base64.b64encode(bytes(offset) + data).decode()
        start = (0, 2, 3)[offset]  # The characters before this also depend on earlier data.
        end = (offset + len(data)) * 4 // 3
        own = encoded[start:end]
        if len(own) >= _MIN_BASE64_LENGTH:
            yield from (own, own.translate(_URL_SAFE_BASE64))
