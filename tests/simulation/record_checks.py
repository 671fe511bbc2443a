"""The invariants about StackRuns."""

from controllers.api.stack_run import (
    LISTS_RESOURCES,
    PLAN_ID,
    RUN_STATE,
    RUN_TYPE,
    STACK_RUNS,
    STACK_UID,
)
from tests.simulation.api_server import key_of
from tests.simulation.invariants import ONE_RECORD, RECORD_AGREES, RECORDS_BOUNDED
from tests.simulation.violation import require

_GROUPS = {"plan": "plans", "plan-destroy": "plans", "drift": "checks"}
_KEPT = {"runs": 10, "plans": 3, "checks": 3}


class RecordChecks:
    def __init__(self, world):
        self._world = world
        self._records = world.api.objects(STACK_RUNS)
        self._refused = set()
        """The attempts whose record the API server has failed to create or replace."""
        self._newest = {}
        """The name of each Stack's newest record, and the count of faults before it, by uid."""
        self._unclaimed = {}
        """The names of the records that no status has named yet, by their content."""
        self._approved = {}
        """The id that each Stack's annotation approved when its last record was named, by uid."""
        world.api.listeners(STACK_RUNS).append(self._note_change)

    def request_failed(self, name):
        self._refused.add(name)

    def project_loads(self):
        """Note that a failure from now on is a new one, even if it reads like the last."""
        self._unclaimed.clear()

    def attempt_ended(self, stack, past):
        """Check the record of the attempt that has just entered the Stack's history."""
        self._note_approval(stack, past.name)
        record = self._record_of(stack, past.name, past.state)
        if record is None:
            return
        agrees = (record["type"], record.get("commit")) == (past.type, past.commit or None)
        if past.state == "failed":
            agrees = agrees and record["reason"] == stack.status.last_update.reason
        require(agrees, RECORD_AGREES, "%s has %s", past.name, record)

    def check_ended(self, before, stack):
        """Check the record of a plan or a drift check. Other uses of a pod get no record."""
        check = stack.status.last_check
        self._note_approval(stack, check.name)
        has_result = stack.status.drift not in (None, before.status.drift)
        if check.name.startswith("plan-") or (check.name.startswith("drift-") and has_result):
            self._record_of(stack, check.name, check.state)

    def check_bounds(self):
        """Check that each Stack has its newest record, and not too many.

        Old ones are deleted when an attempt ends, so a fault may leave them until the next one.
        """
        for uid, (name, faults) in self._newest.items():
            if faults == self._world.faults.count and name in self._world.judge.recorded:
                extra = [each for each in self._records_of(uid) if not self._is_needed(each, uid)]
                require(not extra, RECORDS_BOUNDED, "%s has %d too many", uid, len(extra))
                is_kept = key_of(name) in self._records or name in self._refused
                require(is_kept or not self._has_stack(uid), ONE_RECORD, "%s is gone", name)

    def _record_of(self, stack, name, state):
        """Return the attempt's record, or None if the API server has refused to keep one."""
        self._unclaimed.clear()
        obj = self._records.get(key_of(name))
        if name in self._refused:
            return None
        require(obj, ONE_RECORD, "%s has none", name)
        require(_labels_of(obj)[STACK_UID] == stack.uid, ONE_RECORD, "%s has another's", name)
        states = {obj["record"]["state"], _labels_of(obj)[RUN_STATE]}
        require(states == {state}, RECORD_AGREES, "%s %s, but has %s", name, state, obj["record"])
        self._world.judge.diffs.run_recorded(name, obj["record"])
        return obj["record"]

    def _note_change(self, change):
        if change.old is None and "record" in change.new:
            self._note_creation(change.new)
        elif change.new is None:
            self._check_deletion(change.old)

    def _note_creation(self, obj):
        name = obj["metadata"]["name"]
        uid = _labels_of(obj)[STACK_UID]
        record = obj["record"]
        self._world.clock.say("%s gets a record: %s", name, record["state"])
        self._newest[uid] = (name, self._world.faults.count)
        if name in self._world.judge.runs:
            return
        # An attempt that fails before its run starts has no name until the status gives it one.
        fields = ("type", "generation", "commit", "cause", "reason", "message")
        content = (uid, self._world.manager, *map(record.get, fields))
        earlier = self._unclaimed.setdefault(content, name)
        require(earlier == name, ONE_RECORD, "%s repeats %s", name, earlier)

    def _check_deletion(self, obj):
        name = obj["metadata"]["name"]
        uid = _labels_of(obj)[STACK_UID]
        is_final = name in self._world.judge.recorded or "record" not in obj
        if self._has_stack(uid) and is_final:
            require(not self._is_needed(obj, uid), RECORDS_BOUNDED, "%s was deleted", name)

    def _note_approval(self, stack, name):
        if key_of(name) in self._records:
            self._approved[stack.uid] = stack.annotations.approved_plan

    def _is_needed(self, obj, uid):
        return _must_be_kept(obj, self._records_of(uid), self._approved.get(uid, ""))

    def _has_stack(self, uid):
        return any(stack.uid == uid for stack in self._world.stacks.all())

    def _records_of(self, uid):
        return [obj for obj in self._records.values() if _labels_of(obj)[STACK_UID] == uid]


def _must_be_kept(obj, records, approved_plan):
    """Tell whether the record is recent, or is the newest with one of its marks."""
    newer = [other for other in records if _created_at(other) > _created_at(obj)]
    group = _group_of(obj)
    if sum(_group_of(other) == group for other in newer) < _KEPT[group]:
        return True
    newer_marks = [_marks_of(other, approved_plan) for other in newer]
    return bool(_marks_of(obj, approved_plan).difference(*newer_marks))


def _labels_of(obj):
    return obj["metadata"]["labels"]


def _created_at(obj):
    return int(obj["metadata"]["resourceVersion"])


def _group_of(obj):
    return _GROUPS.get(_labels_of(obj)[RUN_TYPE], "runs")


def _marks_of(obj, approved_plan):
    labels = _labels_of(obj)
    marks = {"resources"} if LISTS_RESOURCES in labels else set()
    if labels[RUN_STATE] == "failed":
        marks.add("failed check" if _group_of(obj) == "checks" else "failure")
    if labels.get(PLAN_ID) == approved_plan:
        marks.add("approved")
    return marks
