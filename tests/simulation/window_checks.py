"""The invariants about windows and Freezes.

A manager may not know of the last changes to Freezes. So each check accepts any set of them that
it could have seen.
"""

import math

from controllers.api.annotations import APPROVED_PLAN
from controllers.api.windows import FREEZES
from kube.objects import epoch_of
from tests.simulation.invariants import (
    NO_START_WHILE_CLOSED,
    OPENING_IS_RIGHT,
    OVERRIDE_IS_RECORDED,
    RESYNC_STAYS_READY,
    STARTS_AT_OPENING,
    WINDOWS_ARE_NO_EDIT,
)
from tests.simulation.situations import Situation
from tests.simulation.timetable import names_in_the_way, next_opening, windows_for
from tests.simulation.violation import require

_PASS_SECONDS = 1
"""A status is written within this time after the pass has looked at the clock and the caches."""
_LONGEST_DELAY_SECONDS = 10


class WindowChecks:
    def __init__(self, world):
        self._world = world
        self._overrides_used = set()
        self._waiting_since = {}
        """The time of the last write that named a closed window, and the Stack then, by uid."""
        self._has_own_status = set()
        """The uids whose status a manager has written. A restored status is another Stack's."""

    def windows_now(self, stack):
        return windows_for(stack, self._world.freezes.visible)

    def is_closed(self, stack):
        return bool(names_in_the_way(self.windows_now(stack), self._world.clock.now))

    def is_wait_right(self, stack):
        """Tell whether the status is true at this very moment."""
        view = (self.windows_now(stack), self._world.clock.now)
        return _describes(stack.status.closed_window, *view)

    def stack_changed(self, before, stack):
        if before and before.spec.get("windows") != stack.spec.get("windows"):
            self._world.note(Situation.WINDOWS_EDITED, when=stack.status.plan)

    def status_written(self, before, stack):
        status = stack.status
        run = status.current_update
        if run and not before.status.current_update:
            self._check_start(before, stack, run)
        if status.state == "AwaitingWindow":
            self._check_wait(stack)
        if stack.uid in self._waiting_since:
            self._check_punctual(stack.uid)
        if status.closed_window:
            self._waiting_since[stack.uid] = (self._world.clock.now, stack)
        if stack.uid in self._has_own_status:
            self._check_no_edit_is_noted(before, stack)
        self._has_own_status.add(stack.uid)

    def update_succeeded(self, run, stack):
        was_open = not run.announcer.status.current_update.overridden_window
        self._world.note(Situation.RUN_ENDS_WHILE_CLOSED, when=was_open and self.is_closed(stack))

    def run_recorded(self, run, record):
        overridden = run.announcer.status.current_update.overridden_window
        is_kept = record.get("overriddenWindow") == overridden
        require(is_kept, OVERRIDE_IS_RECORDED, "%s has %s", run.name, record)

    def _check_start(self, before, stack, run):
        in_the_way = [names_in_the_way(*view) for view in self._views_of(stack)]
        if run.type == "drift":
            self._world.note(Situation.CHECK_WHILE_CLOSED, when=stack.status.closed_window)
        if run.type == "plan" and all(in_the_way):
            self._check_no_resync(before, stack, run)
        if run.type not in ("up", "destroy"):
            return
        self._world.note(Situation.FREEZES_HIDDEN, when=self._world.freezes.is_hidden)
        if not (all(in_the_way) or run.overridden_window):
            return
        subject = self._world.people.subject_in(stack, APPROVED_PLAN)
        is_overridden = subject == f"{run.plan} override" and run.plan not in self._overrides_used
        require(is_overridden, NO_START_WHILE_CLOSED, "%s starts during %s", run.name, in_the_way)
        self._overrides_used.add(run.plan)
        is_named = any(_is_among(run.overridden_window, names) for names in in_the_way)
        require(is_named, OVERRIDE_IS_RECORDED, "%s passes %s", run.name, in_the_way)
        self._world.note(Situation.OVERRIDE)

    def _check_no_resync(self, before, stack, run):
        """Check that a closed window does not get a resync planned, unless a plan is there."""
        is_resync = run.cause == "a resync is due" and not before.status.plan
        require(not is_resync, RESYNC_STAYS_READY, "%s is planned", stack.key.name)

    def _check_wait(self, stack):
        shown = stack.status.closed_window
        is_right = any(_describes(shown, *view) for view in self._views_of(stack))
        require(is_right, OPENING_IS_RIGHT, "%s has %s", stack.key.name, shown)
        is_frozen = shown.name.startswith("Freeze/")
        self._world.note(Situation.WAIT_FOR_FREEZE if is_frozen else Situation.WAIT_FOR_WINDOW)
        self._world.note(Situation.DESTROY_WAITS, when=stack.is_deleted)

    def _check_punctual(self, uid):
        """Check that the status has not stayed wrong for long, unless a fault has come between."""
        since, stack = self._waiting_since.pop(uid)
        if self._world.has_had_fault_since(since):
            return
        shown = stack.status.closed_window
        opening = epoch_of(shown.next_opening) or math.inf
        changed_at = self._world.freezes.timeline[-1][0]
        is_outdated = changed_at > since and not _describes(
            shown, self.windows_now(stack), changed_at
        )
        now = self._world.clock.now
        late = now - min(opening, changed_at if is_outdated else math.inf)
        require(late < _LONGEST_DELAY_SECONDS, STARTS_AT_OPENING, "%s is %.0f s late", uid, late)
        self._world.note(Situation.RUN_AT_OPENING, when=opening <= now)

    def _check_no_edit_is_noted(self, before, stack):
        """Runs and plans record status.specVersion. A new one starts a run, and voids a plan."""
        stacks = self._world.stacks
        earlier = stacks.specs.get((stack.uid, before.status.observed_generation))
        if not earlier or earlier.get("windows") == stack.spec.get("windows"):
            return
        generations = range(before.status.observed_generation, stack.generation + 1)
        if len({stacks.wish_at(stack.uid, each) for each in generations}) == 1:
            is_kept = stack.status.spec_version == before.status.spec_version
            require(is_kept, WINDOWS_ARE_NO_EDIT, "%s has a new specVersion", stack.key.name)

    def _views_of(self, stack):
        """Return each set of windows that the manager could have used, with each time."""
        world = self._world
        now = world.clock.now
        oldest = min(now, world.faults.behind_since(FREEZES)) - _PASS_SECONDS
        views = []
        for began, freezes in reversed(world.freezes.timeline):
            windows = windows_for(stack, freezes)
            views += [(windows, now), (windows, now - _PASS_SECONDS)]
            if began <= oldest:
                break
        return views


def _describes(shown, windows, time):
    if shown is None or not _is_among(shown.name, names_in_the_way(windows, time)):
        return False
    return (epoch_of(shown.next_opening) or math.inf) == next_opening(windows, time)


def _is_among(text, names):
    return bool(text) and set(text.split(", ")) <= set(names)
