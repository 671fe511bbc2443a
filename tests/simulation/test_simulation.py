"""The controller keeps every invariant, and the simulation notices when it is broken."""

import os
import subprocess
import sys
from collections import Counter
from itertools import count, islice, takewhile

import pytest

from tests.simulation.history import History, history_from
from tests.simulation.planted_faults import PLANTED_FAULTS
from tests.simulation.planted_preview_faults import PREVIEW_FAULTS
from tests.simulation.search import explain, failures_in, first_failure
from tests.simulation.situations import Situation

HISTORIES = 1000
BATCH = 250
MOST_HISTORIES_FOR_A_FAULT = 2000

_PRINT_TRACES = """
import sys
from contextlib import nullcontext

from tests.simulation.history import history_from
from tests.simulation.remembering import remembering_pure_results
from tests.simulation.search import violation_in

traces = {}
with remembering_pure_results() if sys.argv[1] == "remember" else nullcontext():
    for seed in map(int, sys.argv[2:]):
        violation_in(history_from(seed), traces.setdefault(seed, []))
for seed in sorted(traces):
    print(*traces[seed], sep="\\n")
"""


@pytest.mark.parametrize("first", range(0, HISTORIES, BATCH))
def test_every_invariant_holds(first):
    if failure := first_failure(range(first, first + BATCH)):
        pytest.fail(explain(failure), pytrace=False)


def test_the_histories_reach_every_situation():
    reached = Counter()
    seeds = (seed for seed in range(HISTORIES) if history_from(seed).theme)
    failures_in(takewhile(lambda _: len(reached) < len(Situation), seeds), reached=reached)
    assert set(reached) == set(Situation)


@pytest.mark.long
@pytest.mark.parametrize("name", PLANTED_FAULTS)
def test_a_planted_fault_is_caught(name, monkeypatch):
    fault = PLANTED_FAULTS[name]
    fault.plant(monkeypatch)
    # With previews, a fault in the plans would break one of their invariants first.
    needs_previews = name in PREVIEW_FAULTS
    seeds = (seed for seed in count() if History(seed, 1).has_previews == needs_previews)
    failure = first_failure(islice(seeds, MOST_HISTORIES_FOR_A_FAULT))
    assert failure is not None
    print(f"\nHistory {failure.seed + 1} catches that {name}.")
    assert failure.invariant in (fault.breaks, fault.or_breaks)


def test_every_fault_can_still_be_planted(monkeypatch):
    for fault in PLANTED_FAULTS.values():
        with monkeypatch.context() as patches:
            fault.plant(patches)


def test_a_seed_plays_the_same_in_any_process_and_after_any_other_seed():
    def traces(hash_seed, mode, seeds):
        command = [sys.executable, "-c", _PRINT_TRACES, mode, *map(str, seeds)]
        env = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.check_output(command, env=env, text=True).splitlines()

    seeds = range(16)
    first = traces("1", "compute", seeds)
    assert any("Pulumi starts" in line for line in first)
    assert traces("2", "remember", reversed(seeds)) == first


def test_a_failure_is_explained_by_its_seed_and_the_fewest_moves(monkeypatch):
    PLANTED_FAULTS["destroyOnFinalize is ignored"].plant(monkeypatch)
    failure = first_failure(range(HISTORIES))
    headline, _, _, *rest = explain(failure).splitlines()
    assert headline.startswith(
        f"Seed {failure.seed} breaks the invariant that nothing is destroyed"
    )
    first_words = [line.split()[0] for line in rest[:4]]
    assert "create" in first_words
    assert first_words[2:] == ["delete", "What"]
    assert "Pulumi starts destroy-" in rest[-1]
