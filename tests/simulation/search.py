"""Plays the histories of many seeds, and explains one that fails."""

from itertools import islice
from typing import NamedTuple

from tests.simulation.history import history_from, shrunk
from tests.simulation.violation import Violation
from tests.simulation.world import World, remembering_pure_results


class Finding(NamedTuple):
    seed: int
    invariant: str


def violation_in(history, trace=None):
    try:
        World(history, trace).play()
    except Violation as violation:
        return violation
    except Exception as error:  # noqa: BLE001 - a crash is a finding too
        return Violation("nothing crashes", repr(error)).with_traceback(error.__traceback__)
    return None


def findings_in(seeds, most=None):
    with remembering_pure_results():
        violations = ((seed, violation_in(history_from(seed))) for seed in seeds)
        findings = (Finding(seed, broken.invariant) for seed, broken in violations if broken)
        return list(islice(findings, most))


def first_finding(seeds):
    return next(iter(findings_in(seeds, most=1)), None)


def explain(finding):
    """Return the seed, the fewest moves that break the same invariant, and what each step did."""

    def still_fails(history):
        violation = violation_in(history)
        return violation is not None and violation.invariant == finding.invariant

    with remembering_pure_results():
        history = shrunk(history_from(finding.seed), still_fails)
        violation = violation_in(history, trace := [])
    moves = [f"  {move}" for move in history.moves if move.verb != "wait"]
    shown = trace if len(trace) <= 120 else [*trace[:90], "     ...", *trace[-30:]]
    return "\n".join(
        [
            f"Seed {finding.seed} breaks the invariant that {violation}",
            f'To see this again: make simulate SIMULATE="--first {finding.seed} --histories 1"',
            f"The shrunk history, with --max-workspaces={history.max_workspaces}:",
            *moves,
            "What happened, with the time in seconds:",
            *shown,
        ]
    )
