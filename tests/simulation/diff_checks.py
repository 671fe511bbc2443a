"""The invariants about StackDiffs, which alone may have the values of a run's steps."""

import base64

import orjson

from controllers.api.stack_diff import STACK_DIFFS
from controllers.api.stack_run import STACK_RUNS
from tests.simulation.api_server import key_of
from tests.simulation.backend import DIFF_PREFIX
from tests.simulation.invariants import DIFF_HAS_RECORD, DIFF_STAYS_PRIVATE
from tests.simulation.violation import require

_SIGNS_OF_A_DIFF = (DIFF_PREFIX, base64.b64encode(DIFF_PREFIX))


def check_has_no_diff(what, content):
    text = orjson.dumps(content)
    require(not any(sign in text for sign in _SIGNS_OF_A_DIFF), DIFF_STAYS_PRIVATE, "%s", what)


class DiffChecks:
    def __init__(self, world, runs):
        self._runs = runs
        self._records = world.api.objects(STACK_RUNS)
        self._diffs = world.api.objects(STACK_DIFFS)
        self._refused = set()
        world.api.listeners(STACK_RUNS).append(self._note_record)

    def request_failed(self, name):
        self._refused.add(name)

    def run_recorded(self, name, record):
        """Check that a record which counts steps has their values beside it."""
        if record.get("counts") and name not in self._refused:
            obj = self._diffs.get(key_of(name))
            has_values = obj and base64.b64decode(obj["diff"]) == self._runs[name].diff
            require(has_values, DIFF_HAS_RECORD, "%s lacks its diff", name)

    def check_none_is_left(self):
        for key in self._diffs:
            require(key in self._records, DIFF_HAS_RECORD, "%s has outlived its record", key.name)

    def _note_record(self, change):
        if change.old is None:
            check_has_no_diff("a record has one", change.new)
