"""Reads from a forge's answer how long the forge must be left alone."""

import time
from collections.abc import Mapping

from agent.fetch.watched_http import retry_after

_MAX_PAUSE = 3600
_DEFAULT_PAUSE = 60
_FIRST_EPOCH_TIME = 10**9
"""A smaller time of reset counts the seconds from now."""


def pause_after(status: int, headers: Mapping[str, str], explanation: str) -> float:
    """Return the seconds to wait before the next request, or 0."""
    pause = _until_reset(headers)
    if status >= 400:
        pause = max(pause, retry_after(headers))
    # GitHub's secondary limit may come without a header.
    is_limited = status == 429 or (status == 403 and "rate limit" in explanation.lower())
    if is_limited and not pause:
        return _DEFAULT_PAUSE
    return min(pause, _MAX_PAUSE)


def _until_reset(headers: Mapping[str, str]) -> float:
    """Return the seconds until the allowance is renewed, or 0 if some of it is left."""
    for prefix in ("X-RateLimit", "RateLimit"):
        if headers.get(f"{prefix}-Remaining") != "0":
            continue
        reset = headers.get(f"{prefix}-Reset", "")
        if not (reset.isascii() and reset.isdigit()):
            return _DEFAULT_PAUSE
        seconds = float(reset)
        if seconds >= _FIRST_EPOCH_TIME:
            seconds -= time.time()
        # A time in the past means that the two clocks differ.
        return seconds if seconds > 0 else _DEFAULT_PAUSE
    return 0
