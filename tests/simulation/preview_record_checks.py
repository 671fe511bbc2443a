"""The invariants about the StackRuns of previews, which are kept apart from the Stack's own."""

from controllers.api.stack_run import PLAN_ID, PREVIEW_UID, PULL_REQUEST, STACK_RUNS, STACK_UID
from tests.simulation.invariants import PREVIEW_RECORD_STAYS, PREVIEW_RECORDS_BOUNDED
from tests.simulation.situations import Situation
from tests.simulation.violation import require

FINISHED_PREVIEWS_KEPT = 10

_PRUNING_SECONDS = 1
"""A manager deletes a record within this time after it has looked at the approvals."""


def is_of_preview(record):
    return PREVIEW_UID in _labels_of(record)


class PreviewRecordChecks:
    def __init__(self, world):
        self._world = world
        self._records = world.api.objects(STACK_RUNS)
        self._last_pruning = {}
        """The time and the resourceVersion at which pruning was last due, by the Stack's uid."""
        self._ever_stored = set()
        self._approved_since = {}
        """When a status has first taken in each early approval, by the plan's id."""
        world.api.listeners(STACK_RUNS).append(self._note_change)

    def stack_status_written(self, stack):
        for plan_id in self._world.judge.approvals.early_of(stack):
            self._approved_since.setdefault(plan_id, self._world.clock.now)

    def preview_ended(self, preview):
        name = preview.status.run
        if not self._world.judge.records.was_refused(name):
            was_stored = name in self._ever_stored
            require(was_stored, PREVIEW_RECORD_STAYS, "%s has none", name)
        self.pruning_is_due(preview)

    def pruning_is_due(self, preview):
        if stack := self._world.stacks.by_key.get(preview.stack):
            self._last_pruning[stack.uid] = (self._world.clock.now, self._world.api.version)

    def check_bounds(self):
        """Check the records that were there when a preview last ended, or was deleted."""
        for stack in self._world.stacks.all():
            due_at, version = self._last_pruning.get(stack.uid, (0, 0))
            if self._world.has_had_fault_since(due_at):
                continue
            records = [each for each in self._records_of(stack) if _version_of(each) <= version]
            extra = [each for each in records if not self._may_stay(each, records)]
            require(not extra, PREVIEW_RECORDS_BOUNDED, "%s has %d too many", stack.uid, len(extra))

    def _may_stay(self, record, records):
        labels = _labels_of(record)
        newer = [_labels_of(each) for each in records if _version_of(each) > _version_of(record)]
        uids = [preview.uid for preview in self._world.previews.all()]
        is_approved = labels.get(PLAN_ID) in self._world.people.ever_approved
        is_newest = all(each[PREVIEW_UID] != labels[PREVIEW_UID] for each in newer)
        is_recent = sum(PULL_REQUEST not in each for each in newer) < FINISHED_PREVIEWS_KEPT
        is_of_live_preview = is_newest and labels[PREVIEW_UID] in uids
        self._world.note(Situation.APPROVED_PREVIEW_KEPT, when=is_approved and not is_newest)
        return is_approved or is_of_live_preview or (is_recent and PULL_REQUEST not in labels)

    def _note_change(self, change):
        if change.new:
            self._ever_stored.add(change.new["metadata"]["name"])
        elif is_of_preview(change.old):
            for stack in self._world.stacks.all():
                if stack.uid == _labels_of(change.old)[STACK_UID]:
                    self._check_deletion(stack, change.old)

    def _check_deletion(self, stack, record):
        world = self._world
        name = record["metadata"]["name"]
        shown = [each.status.run for each in world.previews.of(stack.key) if each.has_result]
        require(name not in shown, PREVIEW_RECORD_STAYS, "%s was deleted", name)
        world.note(Situation.PREVIEW_RECORD_PUSHED_OUT)
        plan_id = _labels_of(record).get(PLAN_ID)
        if plan_id not in world.judge.approvals.early_of(stack):
            return
        since = self._approved_since.get(plan_id, world.clock.now)
        is_known = since + _PRUNING_SECONDS < world.clock.now
        has_twin = any(_labels_of(each).get(PLAN_ID) == plan_id for each in self._records_of(stack))
        require(has_twin or not is_known, PREVIEW_RECORD_STAYS, "the approved %s is gone", name)

    def _records_of(self, stack):
        records = filter(is_of_preview, self._records.values())
        return [each for each in records if _labels_of(each)[STACK_UID] == stack.uid]


def _labels_of(record):
    return record["metadata"]["labels"]


def _version_of(record):
    return int(record["metadata"]["resourceVersion"])
