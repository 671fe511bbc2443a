"""Windows and Freezes: how people set them, and when they are closed.

This shares no code with the product. It knows dates in UTC, and one schedule.
"""

import math
from typing import NamedTuple

from controllers.api.windows import FREEZES
from kube.errors import Forbidden, KindNotServed, Unavailable
from kube.objects import ObjectKey, epoch_of, timestamp
from tests.simulation.api_server import NAMESPACE

EVERY_SECOND_MINUTE = "every second minute"
FOR_EVER = "for ever"
PRODUCTION = {"tier": "production"}
SCOPES = {
    "all Stacks": {},
    "this namespace": {"namespaces": [NAMESPACE]},
    "another namespace": {"namespaces": ["other"]},
    "production": {"selector": {"matchLabels": PRODUCTION}},
}
OBSTACLES = {"without the CRD": KindNotServed, "without the right": Forbidden}

_MINUTE = 60
_MINUTES_IN_SIGHT = 4


class Span(NamedTuple):
    """A time between two dates, which count from the moment of the move."""

    starts_in: int
    seconds: int


def period_fields(when, now):
    if when == EVERY_SECOND_MINUTE:
        return {"schedule": "*/2 * * * *", "duration": "1m"}
    if when == FOR_EVER:
        return {}
    start = now + when.starts_in
    return {"start": timestamp(start), "end": timestamp(start + when.seconds)}


def windows_for(stack, freezes):
    """Return the Stack's own windows, and a Deny window for each Freeze that selects it."""
    windows = list(stack.spec.get("windows", ()))
    labels = stack.labels
    for freeze in freezes:
        spec = freeze["spec"]
        wanted = spec.get("selector", {}).get("matchLabels", {})
        if NAMESPACE in spec.get("namespaces", [NAMESPACE]) and wanted.items() <= labels.items():
            windows.append(spec | {"name": f"Freeze/{freeze['metadata']['name']}", "type": "Deny"})
    return windows


def names_in_the_way(windows, time):
    """Return the names of all windows that keep a run from starting at that time."""
    names = [each["name"] for each in windows if each["type"] == "Deny" and _covers(each, time)]
    allowing = [each for each in windows if each["type"] == "Allow"]
    if not any(_covers(each, time) for each in allowing):
        names += [each["name"] for each in allowing]
    return names


def boundaries_after(windows, now):
    """Return the times at which a window begins or ends. A schedule gives only the next few."""
    times = {epoch_of(each[end]) for each in windows for end in ("start", "end") if end in each}
    if any("schedule" in each for each in windows):
        minutes = {time // _MINUTE for time in (now, *times)}
        times |= {(each + more) * _MINUTE for each in minutes for more in range(_MINUTES_IN_SIGHT)}
    return sorted(time for time in times if time > now)


def next_opening(windows, now):
    """Return the first time from now on at which a run may start. That may be infinity."""
    times = (now, *boundaries_after(windows, now))
    return next((time for time in times if not names_in_the_way(windows, time)), math.inf)


def _covers(window, time):
    if "schedule" in window:
        return time // _MINUTE % 2 == 0
    return "start" not in window or epoch_of(window["start"]) <= time < epoch_of(window["end"])


class ClusterFreezes:
    def __init__(self, world):
        self._api = world.api
        self._clock = world.clock
        self._objects = world.api.objects(FREEZES)
        self._obstacle = None
        self._times_out_until = 0
        self.timeline = [(0, ())]
        """Each set of Freezes that a manager could have listed, with the time when it began."""

    @property
    def visible(self):
        return self.timeline[-1][1]

    def create(self, scope, when):
        spec = SCOPES[scope] | period_fields(when, self._clock.now)
        self._api.create(FREEZES, {"metadata": {"name": self._api.new_id("freeze")}, "spec": spec})
        self._note_change()

    def delete_all(self):
        for freeze in list(self._objects.values()):
            self._api.delete(FREEZES, ObjectKey.of(freeze))
            self._note_change()

    def set_obstacle(self, obstacle):
        """Keep each manager from listing Freezes, or let it do so again."""
        self._obstacle = OBSTACLES.get(obstacle)
        self._note_change()

    def time_out_lists(self, seconds):
        self._times_out_until = self._clock.now + seconds

    @property
    def is_hidden(self):
        return self._obstacle is not None

    def raise_if_not_listed(self):
        if self._obstacle:
            raise self._obstacle("the manager cannot list Freezes")
        if self._clock.now < self._times_out_until:
            raise Unavailable("the list of Freezes has timed out")

    def _note_change(self):
        visible = () if self._obstacle else tuple(self._objects.values())
        self.timeline.append((self._clock.now, visible))
