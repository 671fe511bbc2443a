"""The invariants about StackRuns."""

from controllers.api.stack import STACKS
from controllers.api.stack_run import (
    CHANGED_NOTHING,
    LISTS_RESOURCES,
    PLAN_ID,
    RUN_STATE,
    RUN_TYPE,
    STACK_RUNS,
    STACK_UID,
)
from kube.objects import epoch_of
from tests.simulation.api_server import key_of, uid_of
from tests.simulation.invariants import (
    CHANGES_ARE_MARKED,
    DESTROY_RECORD_LASTS,
    ONE_RECORD,
    RECORD_AGREES,
    RECORDS_BOUNDED,
)
from tests.simulation.preview_record_checks import is_of_preview
from tests.simulation.situations import Situation
from tests.simulation.violation import require

RECORDS_KEPT = {"changes": 2, "no changes": 10, "plans": 3, "checks": 3}
DESTROY_RECORD_SECONDS = 150

_GROUPS = {"plan": "plans", "plan-destroy": "plans", "drift": "checks"}
_SWEEP_SECONDS = DESTROY_RECORD_SECONDS + 3
"""A manager looks for old records of destroys at least this often."""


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
        """The ids that were approved when each Stack's last record was named, by uid."""
        self._outlived_since = {}
        """When each Stack has gone, by uid."""
        world.api.listeners(STACKS).append(self._note_stack)
        world.api.listeners(STACK_RUNS).append(self._note_change)

    def request_failed(self, name):
        self._refused.add(name)

    def was_refused(self, name):
        return name in self._refused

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
                records = self._records_of(uid) if self._has_stack(uid) else []
                extra = [each for each in records if not self._is_needed(each, uid)]
                require(not extra, RECORDS_BOUNDED, "%s has %d too many", uid, len(extra))
                is_kept = key_of(name) in self._records or name in self._refused
                require(is_kept or not self._has_stack(uid), ONE_RECORD, "%s is gone", name)

    def check_swept(self, calm_since):
        """Check that no record has outlived its Stack for longer than a sweep takes to come."""
        for obj in self._records.values():
            gone_at = self._outlived_since.get(_labels_of(obj)[STACK_UID])
            if gone_at and _is_about_destroy(obj):
                latest = max(gone_at, _expiry_of(obj), calm_since) + _SWEEP_SECONDS
                name = obj["metadata"]["name"]
                require(self._world.clock.now < latest, DESTROY_RECORD_LASTS, "%s stays", name)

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
        self._check_mark_of_changes(name, obj)
        self._world.judge.run_recorded(name, obj["record"])
        return obj["record"]

    def _check_mark_of_changes(self, name, obj):
        run = self._world.judge.runs.get(name)
        is_marked = CHANGED_NOTHING in _labels_of(obj)
        if run and run.has_changed_state:
            require(not is_marked, CHANGES_ARE_MARKED, "%s has changed the state", name)
        elif run and not run.steps and obj["record"]["state"] == "succeeded":
            require(is_marked, CHANGES_ARE_MARKED, "%s has changed nothing", name)

    def _note_stack(self, change):
        if change.new is None:
            self._outlived_since[uid_of(change.old)] = self._world.clock.now

    def _note_change(self, change):
        if is_of_preview(change.new or change.old):
            return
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
            self._world.note(Situation.CHANGE_PUSHED_OUT, when=_group_of(obj) == "changes")
            self._world.note(Situation.NO_CHANGE_PUSHED_OUT, when=_group_of(obj) == "no changes")
        elif is_final and _is_about_destroy(obj) and self._is_needed(obj, uid):
            has_expired = _expiry_of(obj) <= self._world.clock.now
            require(has_expired, DESTROY_RECORD_LASTS, "%s was deleted early", name)
            self._world.note(Situation.RECORD_SWEPT)

    def _note_approval(self, stack, name):
        if key_of(name) in self._records:
            self._approved[stack.uid] = set(self._world.judge.approvals.of(stack))

    def _is_needed(self, obj, uid):
        """Tell whether the record is recent, or is the newest with one of its marks."""
        records = self._records_of(uid)
        approved = self._approved.get(uid, set())
        if _is_recent(obj, records):
            return True
        newer_marks = [_marks_of(other, records, approved) for other in _newer(obj, records)]
        marks = _marks_of(obj, records, approved).difference(*newer_marks)
        stays_for_run = _labels_of(obj).get(PLAN_ID) in marks - approved
        self._world.note(Situation.APPROVED_PLAN_KEPT, when=stays_for_run)
        return bool(marks)

    def _has_stack(self, uid):
        return any(stack.uid == uid for stack in self._world.stacks.all())

    def _records_of(self, uid):
        records = (obj for obj in self._records.values() if not is_of_preview(obj))
        return [obj for obj in records if _labels_of(obj)[STACK_UID] == uid]


def _is_recent(obj, records):
    group = _group_of(obj)
    return sum(_group_of(other) == group for other in _newer(obj, records)) < RECORDS_KEPT[group]


def _newer(obj, records):
    return [other for other in records if _created_at(other) > _created_at(obj)]


def _labels_of(obj):
    return obj["metadata"]["labels"]


def _created_at(obj):
    return int(obj["metadata"]["resourceVersion"])


def _group_of(obj):
    labels = _labels_of(obj)
    return _GROUPS.get(labels[RUN_TYPE], "no changes" if CHANGED_NOTHING in labels else "changes")


def _is_about_destroy(obj):
    return _labels_of(obj)[RUN_TYPE].endswith("destroy")


def _expiry_of(obj):
    return epoch_of(obj["metadata"]["creationTimestamp"]) + DESTROY_RECORD_SECONDS


def _marks_of(obj, records, approved):
    labels = _labels_of(obj)
    marks = {"resources"} if LISTS_RESOURCES in labels else set()
    if labels[RUN_STATE] == "failed":
        marks.add("failed check" if _group_of(obj) == "checks" else "failure")
    used_later = [other.get("record", {}).get("approval", "") for other in _newer(obj, records)]
    if labels.get(PLAN_ID) in (*approved, *used_later):
        marks.add(labels[PLAN_ID])
    return marks
