"""Parses and evaluates label selectors, in the syntax of `kubectl -l`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from kube.objects import Json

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

    @classmethod
    def of(cls, label_selector: Json) -> "Selector":
        """Read a selector in the form that objects have, with matchLabels and matchExpressions."""
        labels = label_selector.get("matchLabels") or {}
        terms = [_Term(key, frozenset([value or ""]), True) for key, value in labels.items()]
        for each in label_selector.get("matchExpressions") or ():
            has_values = each["operator"] in ("In", "NotIn")
            values = frozenset(each.get("values") or ()) if has_values else None
            terms.append(_Term(each["key"], values, each["operator"] in ("In", "Exists")))
        return cls("", tuple(terms))

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(
            (key in labels and (values is None or labels[key] in values)) == wanted
            for key, values, wanted in self.terms
        )
