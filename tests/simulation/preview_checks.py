"""The invariants about the results of previews."""

from controllers.api.stack_preview import PreviewState
from tests.simulation.api_server import uid_of
from tests.simulation.diff_checks import check_has_no_diff
from tests.simulation.invariants import (
    PREVIEW_CHANGES_NOTHING,
    PREVIEW_IS_CURRENT,
    PREVIEW_IS_TRUE,
    PREVIEW_PLANNED_ONCE,
    PREVIEW_PODS_GO,
    PREVIEWS_SETTLE,
)
from tests.simulation.previews import is_preview_pod
from tests.simulation.revisions import files_of, merged_into, selected_files
from tests.simulation.situations import Situation
from tests.simulation.violation import Violation, require

_PASS_SECONDS = 2
_STATES_AT_THE_HEAD = ("Ready", "AwaitingApproval", "AwaitingWindow")


class PreviewChecks:
    def __init__(self, world):
        self._world = world
        self._previews = world.previews
        self.runs = {}
        """The runs in the pods of previews. They are no part of `Judge.runs`."""

    def run_started(self, run):
        self._world.clock.say("Pulumi previews %s on %s as %s", run.revision, run.target, run.name)
        self.runs[run.name] = run

    def stack_status_written(self, stack):
        status = stack.status
        attempts = (status.current_update, status.last_check, *(status.history or ())[:1])
        names = {each.name for each in attempts if each} | {status.plan and status.plan.run}
        require(names.isdisjoint(self.runs), PREVIEW_CHANGES_NOTHING, "%s has one", stack.uid)

    def status_written(self, before, preview):
        status = preview.status
        name = preview.key.name
        self._world.clock.say("%s is %s: %s", name, status.state, status.message)
        check_has_no_diff("a preview's status has one", status.message)
        if _has_result(before):
            require(preview.pull_request, PREVIEW_PLANNED_ONCE, "%s is %s", name, status.state)
            self._world.note(Situation.PREVIEW_OUTDATED, when=status.state == PreviewState.WAITING)
        if status.plan:
            self._check_plan(preview)

    def violation(self):
        """Return the Violation that it would be if nothing more happened, or None."""
        for preview in self._previews.all():
            stack = self._world.stacks.by_key.get(preview.stack)
            name = preview.key.name
            if not _has_result(preview):
                is_waiting = preview.status.state == PreviewState.WAITING
                if not (is_waiting and stack and stack.spec.get("suspend")):
                    return Violation(PREVIEWS_SETTLE, f"{name} stays at {preview.status.message!r}")
            elif preview.pull_request and (why := self._why_outdated(preview, stack)):
                return Violation(PREVIEW_IS_CURRENT, f"{name} {why}")
        for pod in filter(is_preview_pod, self._world.node.pods.values()):
            return Violation(PREVIEW_PODS_GO, f"{uid_of(pod)} stays")
        return None

    def check_none_lingers(self):
        """Check that no plan is still shown a while after its Ready Stack has outdated it."""
        world = self._world
        changed_at = world.stacks.changed_at
        if world.clock.now < changed_at + _PASS_SECONDS or world.has_had_fault_since(changed_at):
            return
        for preview in self._previews.all():
            stack = world.stacks.by_key.get(preview.stack)
            is_kept = preview.pull_request and _has_result(preview) and preview.status.plan
            if is_kept and stack and stack.status.state == "Ready":
                why = self._why_stack_has_moved_on(preview, stack)
                require(not why, PREVIEW_IS_CURRENT, "%s %s", preview.key.name, why)

    def _check_plan(self, preview):
        plan = preview.status.plan
        run = self.runs.get(plan.run)
        proposed = self._previews.proposals[preview.key].revision
        is_true = run and run.has_succeeded and run.plan_id == plan.id
        require(is_true, PREVIEW_IS_TRUE, "%s has not made the plan %s", plan.run, plan.id)
        has_files = files_of(run.revision) == files_of(proposed)
        require(has_files, PREVIEW_IS_TRUE, "%s has planned %s", run.name, run.revision)
        self._world.note(Situation.PREVIEW_OF_PROGRAM, when=preview.program_json)
        self._world.note(Situation.PREVIEW_OF_MERGE, when=run.revision != proposed)

    def _why_outdated(self, preview, stack):
        status = preview.status
        is_allowed = stack and not stack.is_deleted and "pullRequests" in stack.spec
        if status.plan is None:
            is_refused = "the Stack has to allow it" in status.message
            return "is still refused" if is_refused and is_allowed else None
        if not is_allowed:
            return "has a plan although its Stack allows none"
        if self._has_base_moved(preview, stack):
            return "is for an earlier base"
        return self._why_stack_has_moved_on(preview, stack)

    def _why_stack_has_moved_on(self, preview, stack):
        plan = preview.status.plan
        run = self.runs[plan.run]
        stacks = self._world.stacks
        planned = stacks.wish_at(run.stack_uid, stacks.generation_of(run.stack_uid, plan))
        if planned != stacks.wish_at(stack.uid, stack.generation):
            return "is for an earlier spec"
        state = self._world.pulumi.stacks[run.target]
        if state.contents != run.state_before and self._knows_all_changes(stack, run.target):
            return "is for an earlier state"
        return None

    def _knows_all_changes(self, stack, target):
        """Tell whether only runs whose end the Stack has seen have changed the Pulumi stack."""
        pulumi = self._world.pulumi
        if target in pulumi.deployed_from_afar or pulumi.stacks[target].is_from_cli:
            return False
        runs = [run for run in self._world.judge.runs.values() if run.target == target]
        return all(run.stack_uid == stack.uid and not run.is_orphan for run in runs if run.writes)

    def _has_base_moved(self, preview, stack):
        run = self.runs[preview.status.plan.run]
        status = stack.status
        head = self._world.sources.latest_for(stack.spec)
        is_at_head = status.state in _STATES_AT_THE_HEAD and not status.rollbacks
        if not (head and is_at_head and "branch" in stack.spec):
            return False
        merged = merged_into(head, self._previews.proposals[preview.key].revision)
        return selected_files(stack.spec, merged) != selected_files(stack.spec, run.revision)


def _has_result(preview):
    status = preview.status
    has_ended = status.state in (PreviewState.SUCCEEDED, PreviewState.FAILED)
    return has_ended and status.observed_generation == preview.generation
