"""The invariants about rejected plans."""

from typing import NamedTuple

from controllers.api.annotations import REFRESH_REQUEST, REJECTED_PLAN, REQUEST, ROLLBACK
from controllers.api.reasons import EventReason
from tests.simulation.backend import PulumiRun
from tests.simulation.invariants import REJECTED_NEVER_RUNS, REJECTION_IS_TOLD, REJECTION_LASTS
from tests.simulation.revisions import files_that_count, revision_of
from tests.simulation.situations import Situation
from tests.simulation.violation import require

_ANNOTATIONS_THAT_ARE_INPUTS = (REQUEST, REFRESH_REQUEST, ROLLBACK)


class _Rejection(NamedTuple):
    plan_run: PulumiRun
    version: int
    """The resourceVersion of the first status write that knew of it."""


class RejectionChecks:
    def __init__(self, world, runs):
        self._world = world
        self._runs = runs
        self._rejected_ids = set()
        self._untold = {}
        """The count of faults before each rejection that has no Event yet, by the plan's id."""
        self._rejections = {}
        """Each Stack's last rejection, by uid."""
        self._edited_in = {}
        """The resourceVersion of the last change to each Stack's own inputs, by uid."""

    def is_rejected(self, plan):
        return plan is not None and plan.id in self._rejected_ids

    def stack_changed(self, before, stack):
        if before is None or self._own_inputs_of(before) != self._own_inputs_of(stack):
            self._edited_in[stack.uid] = stack.version

    def status_written(self, before, stack):
        """A write succeeds only on the version that was read. So its writer saw `before`."""
        seen = before.status.plan
        subject = self._world.people.subject_in(before, REJECTED_PLAN)
        if seen and seen.id == subject and not self.is_rejected(seen):
            self._note_rejection(before, stack)
        plan = stack.status.plan
        run = stack.status.current_update
        if self.is_rejected(plan):
            require(plan.rejected, REJECTED_NEVER_RUNS, "%s has come again", plan.id)
        if run and not before.status.current_update:
            is_allowed = run.plan not in self._rejected_ids
            require(is_allowed, REJECTED_NEVER_RUNS, "%s follows %s", run.name, run.plan)
        self._check_kept(stack)

    def run_started(self, run):
        stack = run.announcer
        self._note_start(run)
        rejection = self._rejections.get(stack.uid)
        if rejection is None or stack.version < rejection.version or run.kind == "preview_refresh":
            return
        require(self._has_new_inputs(stack), REJECTION_LASTS, "%s started", run.name)
        self._world.note(Situation.PLAN_AFTER_REJECTION, when=not run.writes)
        del self._rejections[stack.uid]

    def event_sent(self, event):
        if event.reason == EventReason.PLAN_REJECTED:
            plan_id = event.message.split()[1]
            require(plan_id in self._rejected_ids, REJECTION_IS_TOLD, "one names %s", plan_id)
            self._untold.pop(plan_id, None)

    def check_all_are_told(self):
        """An Event follows the status write, so a fault may lose it."""
        for plan_id, faults in self._untold.items():
            require(faults < self._world.faults.count, REJECTION_IS_TOLD, "%s has none", plan_id)

    def _note_rejection(self, before, stack):
        status = before.status
        self._rejected_ids.add(status.plan.id)
        self._untold[status.plan.id] = self._world.faults.count
        self._rejections[stack.uid] = _Rejection(self._runs[status.plan.run], stack.version)
        is_approved = before.annotations.approved_plan == status.plan.id
        is_planning = status.current_update and status.current_update.type.startswith("plan")
        self._world.note(Situation.REJECTION)
        self._world.note(Situation.REJECTION_AFTER_APPROVAL, when=is_approved)
        self._world.note(Situation.REJECTION_WHILE_PLANNING, when=is_planning)
        self._world.note(Situation.REJECTION_AT_WINDOW, when=status.closed_window)

    def _check_kept(self, stack):
        """Check that no other plan takes the rejected one's place while the inputs stay."""
        rejection = self._rejections.get(stack.uid)
        plan = stack.status.plan
        if rejection is None or plan is None or self._has_new_inputs(stack):
            return
        require(self.is_rejected(plan), REJECTION_LASTS, "%s takes its place", plan.run)
        if stack.status.state == "Rejected":
            last = stack.status.last_update
            has_moved = plan.commit and revision_of(plan.commit) != rejection.plan_run.revision
            has_failed = last != rejection.plan_run.announcer.status.last_update
            self._world.note(Situation.REJECTION_OUTLASTS_COMMIT, when=has_moved)
            self._world.note(Situation.REJECTION_OUTLASTS_FAILURE, when=has_failed)

    def _note_start(self, run):
        stack = run.announcer
        is_resting = stack.status.state == "Rejected"
        self._world.note(Situation.CHECK_AFTER_REJECTION, when=is_resting)
        for other in filter(None, map(self._world.stacks.by_key.get, stack.prerequisites)):
            goes_on = run.kind == "up" and other.status.state == "Rejected"
            self._world.note(Situation.DEPENDENT_GOES_ON, when=goes_on)

    def _has_new_inputs(self, stack):
        """Tell whether any input has changed since the rejected plan began, even for a moment."""
        run = self._rejections[stack.uid].plan_run
        planned = run.announcer
        if self._edited_in[stack.uid] > planned.version:
            return True
        judge = self._world.judge
        if judge.inputs.has_new_values(stack, planned.status.current_update, run.given):
            return True
        if not planned.status.current_update.commit:  # Most destroys depend on no source.
            return False
        if planned.status.current_update.rollback:
            return judge.rollbacks.may_have_ended(stack)
        offered = self._world.sources.offered_since(stack.spec, run.revision)
        return len({files_that_count(stack.spec, revision) for revision in offered}) > 1

    def _own_inputs_of(self, stack):
        wish = self._world.stacks.wish_at(stack.uid, stack.generation)
        return wish, *map(stack.annotation, _ANNOTATIONS_THAT_ARE_INPUTS)
