"""Reads the value of `--since`."""

import re
import time
from contextlib import suppress
from datetime import datetime

from kube.durations import seconds

_DAYS = re.compile(r"([0-9]{1,5})d(.*)")
_DAY_SECONDS = 86_400


def past_moment(text: str) -> float:
    """Return the seconds since 1970 for an age such as 2h or 7d, or for a date or a time.

    A time without an offset is in the user's own zone.
    """
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(text).timestamp()
    with suppress(ValueError):
        return time.time() - _age_in(text)
    raise ValueError(f"{text!r} is not an age such as 2h or 7d, or a time such as 2027-01-31T18:00")


def _age_in(text: str) -> float:
    if days := _DAYS.fullmatch(text):
        return int(days[1]) * _DAY_SECONDS + seconds(days[2] or "0")
    if not text[-1:].isalpha():
        raise ValueError("an age needs a unit")
    return seconds(text)
