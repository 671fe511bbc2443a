"""Parses and evaluates label selectors, in the syntax of `kubectl -l`."""

import re
from dataclasses import dataclass
from typing import NamedTuple

_VALUE = r"(?:[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?)?"
_KEY = r"(?:[a-z0-9.-]+/)?[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?"
_TERM = re.compile(
    rf"\s*(?:!\s*(?P<absent>{_KEY})|(?P<key>{_KEY})(?:\s*(?P<sign>==|=|!=)\s*(?P<value>{_VALUE})"
    rf"|\s+(?P<word>in|notin)\s*\((?P<values>\s*{_VALUE}(?:\s*,\s*{_VALUE})*\s*)\))?)\s*(?:,(?!$)|$)",
    re.ASCII,
)


def is_label(key: str, value: str) -> bool:
    """Tell whether Kubernetes accepts this key and value as a label."""
    prefix, _, name = key.rpartition("/")
    short = len(prefix) <= 253 and len(name) <= 63 and len(value) <= 63
    return short and bool(
        re.fullmatch(_KEY, key, re.ASCII) and re.fullmatch(_VALUE, value, re.ASCII)
    )


class _Term(NamedTuple):
    key: str
    values: frozenset[str] | None
    """The values that match. None means that any value matches."""
    wanted: bool


@dataclass(frozen=True)
class Selector:
    text: str
    terms: tuple[_Term, ...]

    @classmethod
    def parse(cls, text: str) -> "Selector":
        text = text.strip()
        terms = []
        position = 0
        while position < len(text):
            if not (term := _TERM.match(text, position)):
                raise ValueError(f"{text!r} is not a selector such as a=b,c!=d,e in (f,g),!h")
            listed = term["value"] if term["sign"] else term["values"]
            values = None if listed is None else frozenset(map(str.strip, listed.split(",")))
            negated = term["absent"] or term["sign"] == "!=" or term["word"] == "notin"
            terms.append(_Term(term["absent"] or term["key"], values, not negated))
            position = term.end()
        return cls(text, tuple(terms))

    def matches(self, labels: dict[str, str]) -> bool:
        return all(
            (key in labels and (values is None or labels[key] in values)) == wanted
            for key, values, wanted in self.terms
        )
