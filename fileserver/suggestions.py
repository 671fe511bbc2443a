"""Guesses which known key an unknown one was meant to be, and quotes users' keys in messages."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import reduce

_LONGEST_SHOWN = 80
_SIMPLE_KEY = re.compile(r"[A-Za-z0-9_-]{1,80}")


def near_miss(key: str, known: Iterable[str]) -> str | None:
    """Return the known key that `key` misspells or abbreviates, if there is one."""
    from rapidfuzz.distance import OSA  # It takes 3 MB, and only a mistake needs it.

    typed = key.lower().replace("_", "").replace("-", "").strip()
    matches = []
    for candidate in known:
        meant = candidate.lower()
        edits = OSA.distance(typed, meant, score_cutoff=len(meant))
        if edits <= _edits_allowed(meant) or _abbreviates(typed, meant):
            matches.append((edits, candidate))
    return min(matches)[1] if matches else None


def unknown_key(key: str, place: str, known: Iterable[str], advice: str = "remove it") -> str:
    meant = near_miss(key, known)
    fix = f"did you mean {quoted(meant)}?" if meant else advice
    return f"unknown key {quoted(key)} in {place}: {fix}"


def _edits_allowed(key: str) -> int:
    if len(key) <= 5:
        return 1
    return 2 if len(key) < 12 else 3


def _abbreviates(typed: str, meant: str) -> bool:
    from rapidfuzz.distance import LCSseq

    starts_alike = len(typed) >= 4 and typed[:2] == meant[:2]
    return starts_alike and LCSseq.similarity(typed, meant) == len(typed)


def quoted(text: str) -> str:
    """Quote a user's text as one short line of ASCII, which is safe to put in a message."""
    return json.dumps(text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "...")


def child_path(path: str, key: str) -> str:
    return f"{path}.{key}" if _SIMPLE_KEY.fullmatch(key) else f"{path}[{quoted(key)}]"


def dotted(keys: Sequence[str]) -> str:
    return reduce(child_path, keys)
