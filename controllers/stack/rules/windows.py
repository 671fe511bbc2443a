"""Tells whether a Stack's windows, and the freezes that select it, let a run start."""

import math
from collections.abc import Sequence

from controllers.api.stack import ClosedWindow
from controllers.stack.model.kinds import RunKind
from controllers.stack.model.observation import Observation
from controllers.stack.model.windows import Window
from kube.objects import timestamp

_CHANGES_IN_SIGHT = 100
"""The search for the next opening gives up after this many beginnings and ends of windows."""
_LONGEST_WAIT_SECONDS = 3600
"""A Stack looks again this often, since the clock may be set, or a far opening may come near."""


def in_the_way(seen: Observation, kind: RunKind) -> list[Window]:
    """Return the windows that keep such a run from starting now. None holds a plan or a check."""
    return _closed_at(_windows_for(seen), seen.now) if kind.changes_state else []


def names_of(windows: Sequence[Window]) -> str:
    return ", ".join(window.name for window in windows)


def closed_window(seen: Observation) -> ClosedWindow:
    """Describe the windows that are in the way, for the status."""
    windows = _windows_for(seen)
    opening = next_opening(windows, seen.now)
    return ClosedWindow(
        name=names_of(_closed_at(windows, seen.now)),
        next_opening=None if opening is None else timestamp(opening),
    )


def next_look(seen: Observation) -> float | None:
    """Return when to look again at a run that is due, since a window may begin or end then."""
    if windows := _windows_for(seen):
        return min(_first_change(windows, seen.now), seen.now + _LONGEST_WAIT_SECONDS)
    return None


def next_opening(windows: Sequence[Window], now: float) -> float | None:
    """Return the first time from now on at which a run may start, if one is in sight."""
    time = now
    for _ in range(_CHANGES_IN_SIGHT):
        closed = _closed_at(windows, time)
        if not closed:
            return time
        time = _first_change(closed, time)
        if time == math.inf:
            break
    return None


def _first_change(windows: Sequence[Window], now: float) -> float:
    return min(window.period.next_change(now) for window in windows)


def _closed_at(windows: Sequence[Window], time: float) -> list[Window]:
    """Return the first Deny window that applies, or else all Allow windows if none applies."""
    denying = (each for each in windows if not each.allows and each.period.covers(time))
    if first := next(denying, None):
        return [first]
    allowing = [each for each in windows if each.allows]
    return [] if any(each.period.covers(time) for each in allowing) else allowing


def _windows_for(seen: Observation) -> list[Window]:
    stack = seen.stack
    freezes = sorted(seen.installation.freezes.all, key=lambda freeze: freeze.key)
    selecting = [each for each in freezes if each.selects(stack.key.namespace, stack.labels)]
    return [*(freeze.window for freeze in selecting), *stack.spec.windows]
