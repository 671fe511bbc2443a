"""The invariants about rejected plans.

The checks keep their own account of each Stack's rejection, and every status has to agree with it.
"""

from typing import NamedTuple

from controllers.api.annotations import REFRESH_REQUEST, REJECTED_PLAN, REQUEST
from controllers.api.plans import Plan
from controllers.api.reasons import EventReason, Reason
from tests.simulation.condition_checks import cause_in
from tests.simulation.invariants import (
    NO_UNASKED_RETURN,
    REJECTED_NEVER_RUNS,
    REJECTED_RESTS,
    REJECTION_ENDS,
    REJECTION_IS_TOLD,
    REJECTION_LASTS,
    REJECTION_VOIDS_PLANNING,
)
from tests.simulation.revisions import files_that_count, revision_of
from tests.simulation.situations import Situation
from tests.simulation.violation import require

_ANNOTATIONS_THAT_ARE_INPUTS = (REQUEST, REFRESH_REQUEST)


class _Rejection(NamedTuple):
    plan: Plan
    would_have_run: bool
    """Nobody would have been asked before the plan ran."""

    def is_replaced_by(self, run):
        """Tell whether the run takes the rejected plan's place. A later rollback does not."""
        return run.type == self.plan.type and run.rollback in (None, self.plan.rollback)


class RejectionChecks:
    def __init__(self, world, runs):
        self._world = world
        self._runs = runs
        self._rejected_ids = set()
        self._untold = {}
        """The count of faults before each rejection that has no Event yet, by the plan's id."""
        self._rejections = {}
        """Each Stack's rejection, by its key."""
        self._rejected_in = {}
        """The resourceVersion of the write that took each Stack's last rejection in, by uid."""
        self._edited_in = {}
        """The resourceVersion of the last change to each Stack's own inputs, by uid."""
        self._interrupted = set()
        """The ids of the rejected plans after which their Stacks have turned to other inputs."""
        self.held_runs = set()
        """The updates and destroys that needed approval because of a rejection."""

    def is_rejected(self, plan):
        return plan is not None and plan.id in self._rejected_ids

    def stack_changed(self, before, stack):
        if before is None and stack.status.conditions is None:
            self._rejections.pop(stack.key, None)
        if before is None or self._own_inputs_of(before) != self._own_inputs_of(stack):
            self._edited_in[stack.uid] = stack.version

    def status_written(self, before, stack):
        """A write succeeds only on the version that was read. So its writer saw `before`."""
        seen = before.status.plan
        subject = self._world.people.subject_in(before, REJECTED_PLAN)
        if seen and seen.id == subject and not self.is_rejected(seen):
            self._note_rejection(before, stack)
        if plan := stack.status.plan:
            require(not self.is_rejected(plan), REJECTED_NEVER_RUNS, "%s is there", plan.id)
            is_newer = self._runs[plan.run].announcer.version >= self._rejected_in.get(stack.uid, 0)
            require(is_newer, REJECTION_VOIDS_PLANNING, "%s counts", plan.run)
        run = stack.status.current_update
        if run and not before.status.current_update:
            self._check_start(before, stack, run)
        self._check_kept(stack)

    def run_started(self, run):
        stack = run.announcer
        is_resting = stack.status.state == "Rejected"
        self._world.note(Situation.CHECK_AFTER_REJECTION, when=is_resting)
        for other in filter(None, map(self._world.stacks.by_key.get, stack.prerequisites)):
            state = other.status.state if run.kind == "up" else None
            self._world.note(Situation.DEPENDENT_GOES_ON, when=state == "Rejected")
            self._world.note(Situation.DEPENDENT_PASSES_WINDOW, when=state == "AwaitingWindow")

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
        plan = status.plan
        self._rejected_ids.add(plan.id)
        if not self._world.manager.loop.is_closed():  # A write may arrive after its writer's death.
            self._untold[plan.id] = self._world.faults.count
        self._rejected_in[stack.uid] = stack.version
        rollbacks = self._world.judge.rollbacks
        if rollbacks.is_only_proposed(stack, plan):
            rollbacks.plan_rejected(stack, plan)
        else:
            earlier = self._rejections.get(stack.key)
            would_have_run = not plan.needs_approval or bool(earlier and earlier.would_have_run)
            self._rejections[stack.key] = _Rejection(plan, would_have_run)
        is_approved = self._world.judge.approvals.ordinary_of(before) == plan.id
        is_planning = status.current_update and status.current_update.type.startswith("plan")
        self._world.note(Situation.REJECTION)
        self._world.note(Situation.REJECTION_AFTER_APPROVAL, when=is_approved)
        self._world.note(Situation.REJECTION_WHILE_PLANNING, when=is_planning)
        self._world.note(Situation.REJECTION_AT_WINDOW, when=status.closed_window)

    def _check_start(self, before, stack, run):
        is_allowed = run.plan not in self._rejected_ids
        require(is_allowed, REJECTED_NEVER_RUNS, "%s follows %s", run.name, run.plan)
        rejection = self._rejections.get(stack.key)
        if rejection is None or run.type == "drift":
            return
        require(self._has_new_inputs(stack, run), REJECTED_RESTS, "%s started", run.name)
        self._interrupted.add(rejection.plan.id)
        self._world.note(Situation.PLAN_AFTER_REJECTION, when=run.type.startswith("plan"))
        if not rejection.is_replaced_by(run):
            self._world.note(Situation.REJECTION_OUTLASTS_ROLLBACK, when=run.type == "up")
            return
        del self._rejections[stack.key]
        if rejection.would_have_run:
            self._check_asked(before, run)

    def _check_asked(self, before, run):
        if not self._world.people.subject_in(before, REJECTED_PLAN):
            self._world.note(Situation.NEED_OF_APPROVAL_LIFTED)
            return
        plan = before.status.plan
        require(plan and plan.id == run.plan, NO_UNASKED_RETURN, "%s has no plan", run.name)
        has_changes = bool(self._runs[plan.run].steps)
        is_allowed = not has_changes or plan.id in self._world.judge.approvals.of(before)
        require(is_allowed, NO_UNASKED_RETURN, "nobody has approved the plan of %s", run.name)
        self.held_runs.add(run.name)
        self._world.note(Situation.APPROVAL_AFTER_REJECTION, when=has_changes)

    def _check_kept(self, stack):
        status = stack.status
        rejection = self._rejections.get(stack.key)
        is_ready = cause_in(status).reason == Reason.PROCESSING_COMPLETED
        if rejection and is_ready and rejection.is_replaced_by(status.last_update):
            del self._rejections[stack.key]
            rejection = None
            self._world.note(Situation.REJECTION_ENDED_BY_REVERT)
        shown = status.rejection
        if rejection is None:
            require(shown is None, REJECTION_ENDS, "%s still has one", stack.key.name)
            return
        plan = rejection.plan
        require(shown and shown.plan.id == plan.id, REJECTION_LASTS, "%s is forgotten", plan.id)
        if status.state == "Rejected":
            has_failed = status.last_update != self._runs[plan.run].announcer.status.last_update
            has_moved = shown.plan.commit != plan.commit
            self._world.note(Situation.REJECTION_OUTLASTS_COMMIT, when=has_moved)
            self._world.note(Situation.REJECTION_OUTLASTS_FAILURE, when=has_failed)
            self._world.note(Situation.REJECTED_AGAIN, when=plan.id in self._interrupted)

    def _has_new_inputs(self, stack, run):
        """Tell whether the run differs from the rejected one. An edit counts even if undone."""
        plan = self._rejections[stack.key].plan
        plan_run = self._runs[plan.run]
        planned = plan_run.announcer
        if self._edited_in[stack.uid] > planned.version or run.rollback != plan.rollback:
            return True
        inputs = self._world.judge.inputs
        if inputs.has_new_values(stack, planned.status.current_update, plan_run.given):
            return True
        if not plan.commit:  # Most destroys depend on no source.
            return False
        files = files_that_count(stack.spec, revision_of(run.commit))
        return files != files_that_count(stack.spec, plan_run.revision)

    def _own_inputs_of(self, stack):
        wish = self._world.stacks.wish_at(stack.uid, stack.generation)
        return wish, *map(stack.annotation, _ANNOTATIONS_THAT_ARE_INPUTS)
