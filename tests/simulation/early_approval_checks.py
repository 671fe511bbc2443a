"""The invariants about early approvals, which are given to a preview's plan before its merge."""

from typing import NamedTuple

from controllers.api.plans import Plan
from controllers.api.stack import STACKS
from fileserver.programs import PROGRAMS
from tests.simulation.invariants import EARLY_APPROVAL_HOLDS, EARLY_APPROVAL_IS_EXACT
from tests.simulation.plan_checks import Change, change_of, decisions_in, rule_of
from tests.simulation.situations import Situation
from tests.simulation.violation import require

_PASS_SECONDS = 0.5
"""A preview's pod is created within this time after its attempt has read the caches."""


class _PreviewedPlan(NamedTuple):
    plan: Plan
    change: Change
    config: tuple
    terms: tuple | None
    """All else that a later plan has to share with it. This is None if it has been changing."""


class EarlyApprovalChecks:
    def __init__(self, world):
        self._world = world
        self._previewed = {}
        """Each plan that a preview has shown, by the Stack's key and the plan's id."""
        self._not_approved_late = set()
        """The runs without an ordinary approval, in Stacks that have had a preview's plan."""

    def plans_for(self, stack):
        """Return the id of each plan that a preview of the Stack has shown, oldest first."""
        return list(self._previewed.get(stack.key, ()))

    def preview_planned(self, preview):
        world = self._world
        plan = preview.status.plan
        run = world.judge.previews.runs[plan.run]
        stack = world.stacks.by_key.get(preview.stack)
        terms = _terms_of(run.announcer, plan)
        is_in_sight = not world.has_lagged_since(STACKS, run.pod_created_at - _PASS_SECONDS)
        if not (stack and is_in_sight and terms == _terms_of(stack, plan)):
            terms = None
        generation = world.stacks.generation_of(run.stack_uid, plan)
        change = change_of(world.stacks, run, generation)
        previewed = _PreviewedPlan(plan, change, _config_of(run), terms)
        self._previewed.setdefault(preview.stack, {})[plan.id] = previewed

    def is_its_only_right(self, run):
        """Tell whether nothing but an early approval can have let the run start."""
        return run.name in self._not_approved_late

    def use(self, run):
        """Check that a person has approved exactly this run early."""
        stack = run.announcer
        plan_id = stack.status.current_update.approval
        require(plan_id, EARLY_APPROVAL_IS_EXACT, "%s has no approval", run.name)
        approved = self._previewed[stack.key][plan_id]
        change = change_of(self._world.stacks, run, run.generation)
        is_same = approved.change.includes(change) and approved.config == _config_of(run)
        require(is_same, EARLY_APPROVAL_IS_EXACT, "%s does %s", run.name, change)
        is_older = plan_id != stack.annotations.early_plan
        self._world.note(Situation.EARLY_APPROVAL_USED)
        self._world.note(Situation.EARLY_APPROVAL_OF_PROGRAM, when="branch" not in stack.spec)
        self._world.note(Situation.OLDER_EARLY_APPROVAL_USED, when=is_older)

    def status_written(self, before, stack):
        if stack.key not in self._previewed:
            return
        standing = self._world.judge.approvals.early_of(stack)
        if stack.status.current_update and not before.status.current_update:
            self._check_start(stack, stack.status.current_update, standing)
        if stack.status.plan:
            self._check_plan(before, stack, standing)

    def _check_start(self, stack, run, standing):
        """Check that the run uses no early approval that is withdrawn, or has served."""
        approvals = self._world.judge.approvals
        if run.plan != approvals.ordinary_of(stack):
            self._not_approved_late.add(run.name)
            is_allowed = not run.approval or run.approval in standing.keys() - approvals.used
            require(is_allowed, EARLY_APPROVAL_IS_EXACT, "%s uses %s", run.name, run.approval)

    def _check_plan(self, before, stack, standing):
        plan = stack.status.plan
        if stack.status.state == "AwaitingApproval":
            require(plan.id not in standing, EARLY_APPROVAL_HOLDS, "%s waits", plan.id)
            self._world.note(Situation.EARLY_APPROVAL_IS_STALE, when=standing)
            was_approved = plan.id in self._world.people.ever_approved
            is_previewed = plan.id in self._previewed[stack.key]
            self._world.note(Situation.EARLY_APPROVAL_WITHDRAWN, when=was_approved and is_previewed)
        if stack.status.state == "AwaitingWindow":
            self._world.note(Situation.EARLY_APPROVAL_AT_WINDOW, when=plan.id in standing)
        if not (before.status.plan and before.status.plan.run == plan.run):
            self._check_id(stack, plan, [self._previewed[stack.key][each] for each in standing])

    def _check_id(self, stack, plan, approved):
        """Check that the Stack's plan has an approved id if it is the same as an approved plan."""
        run = self._world.judge.runs[plan.run]
        change = change_of(self._world.stacks, run, run.generation)
        own = (change, _config_of(run), _terms_of(run.announcer, plan))
        for each in approved:
            is_same = own == (each.change, each.config, each.terms)
            if is_same and self._is_same_edit(stack, each.plan, run):
                require(plan.id == each.plan.id, EARLY_APPROVAL_HOLDS, "%s has a new id", plan.run)

    def _is_same_edit(self, stack, previewed, run):
        """The approval of an edited Program is only for its very next edit."""
        if "branch" in stack.spec:
            return True
        world = self._world
        began_at = world.judge.previews.runs[previewed.run].pod_created_at - _PASS_SECONDS
        is_in_sight = not world.has_lagged_since(PROGRAMS, began_at)
        return is_in_sight and world.sources.is_first_edit_since(run.revision, began_at)


def _config_of(run):
    return run.plain_config, run.given


def _terms_of(stack, plan):
    rule = "Never" if stack.spec.get("preview") else rule_of(stack, plan)
    return stack.uid, plan.generation, plan.outputs_digest, decisions_in(stack), rule
