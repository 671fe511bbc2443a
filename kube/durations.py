"""Parses and prints durations in the format that Go and Kubernetes use."""

import re

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_DURATION_PART = r"([0-9]{1,9}(?:\.[0-9]+)?)(ms|s|m|h)"


def seconds(text: str) -> float:
    """Convert a Go duration such as 1m30s, or a plain number of seconds, to seconds."""
    if text[-1:].isdigit() and text.replace(".", "").isdigit():
        text += "s"
    if not re.fullmatch(f"(?:{_DURATION_PART})+", text):
        raise ValueError(f"{text!r} is not a duration such as 500ms, 30s or 1m30s")
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_DURATION_PART, text))


def format_age(age_seconds: float) -> str:
    """Round down to the largest unit that fits at least twice: "90s", "5m", "31h" or "3d"."""
    whole = max(0, int(age_seconds))
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if whole >= 2 * length:
            return f"{whole // length}{unit}"
    return f"{whole}s"
