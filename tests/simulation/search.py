"""Plays the histories of many seeds, and explains one that fails."""

import gc
from contextlib import contextmanager
from typing import NamedTuple

from tests.simulation.history import history_from
from tests.simulation.invariants import NO_CRASH
from tests.simulation.remembering import remembering_pure_results
from tests.simulation.shrinking import shrunk
from tests.simulation.violation import Violation
from tests.simulation.world import World

_FIRST_LINES_SHOWN = 150
_LAST_LINES_SHOWN = 50


class FailedSeed(NamedTuple):
    seed: int
    invariant: str


def violation_in(history, trace=None, reached=None):
    """Play the history, and return the first Violation or None.

    Each event is added to `trace`, and each Situation is counted in `reached`.
    """
    world = World(history, trace)
    try:
        world.play()
    except Violation as violation:
        return violation
    except Exception as error:  # noqa: BLE001 - a crash is a failure too
        return Violation(NO_CRASH, repr(error)).with_traceback(error.__traceback__)
    if reached is not None:
        reached.update(world.situations)
    return None


def failures_in(seeds, most=None, reached=None):
    failures = []
    with remembering_pure_results(), _without_automatic_collection():
        for seed in seeds:
            gc.collect(generation=0)
            if violation := violation_in(history_from(seed), reached=reached):
                failures.append(FailedSeed(seed, violation.invariant))
            if len(failures) == most:
                break
    return failures


def first_failure(seeds):
    failures = failures_in(seeds, most=1)
    return failures[0] if failures else None


def explain(failure):
    """Return the seed, the fewest moves that break the same invariant, and what each step did."""

    def still_fails(history):
        violation = violation_in(history)
        return violation is not None and violation.invariant == failure.invariant

    trace = []
    with remembering_pure_results():
        history = shrunk(history_from(failure.seed), still_fails)
        violation = violation_in(history, trace)
    if len(trace) > _FIRST_LINES_SHOWN + _LAST_LINES_SHOWN:
        trace[_FIRST_LINES_SHOWN:-_LAST_LINES_SHOWN] = ["     ..."]
    lines = [
        f"Seed {failure.seed} breaks the invariant that {violation}",
        f'To see this again: make simulate SIMULATE="--first {failure.seed} --histories 1"',
        f"The shrunk history, with --max-workspaces={history.max_workspaces}:",
    ]
    lines += [f"  {move}" for move in history.moves if move.verb != "wait"]
    lines.append("What happened, with the time in seconds:")
    return "\n".join(lines + trace)


@contextmanager
def _without_automatic_collection():
    """Turn the garbage collector off, since it would keep walking the remembered results."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
