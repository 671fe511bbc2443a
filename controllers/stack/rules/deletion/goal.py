"""The run that a deleted Stack asks for: a destroy, with the deployed source if it can be had."""

from controllers.api.reasons import REASONS, Reason
from controllers.api.stack import ProjectInfo
from controllers.stack.model.decision import Decision, Goal, stall, wait, wait_for_source
from controllers.stack.model.observation import Observation
from controllers.stack.model.source import NotListed, Unresolved
from controllers.stack.rules import deployed
from controllers.stack.rules.deletion import order
from controllers.stack.rules.deletion.doubts import block_destroy
from controllers.stack.rules.inputs import config_from
from controllers.stack.rules.inputs.current import inputs_of
from controllers.stack.rules.kinds import DESTROY
from kube.conditions import STALLED

_WITHOUT_PROGRAM = "or turn off runProgram or destroyOnFinalize"


def destroy_goal(seen: Observation) -> Goal | Decision:
    """Return the goal, or the decision that says why there can be none yet."""
    stack = seen.stack
    if stack.spec.has_run_targets and not stack.annotations.destroy_anyway:
        # pulumi-kubernetes-operator destroys only these targets, and their Stack then goes.
        doubt = "updateTemplate.spec.target limits this Stack to a part of its Pulumi stack"
        return block_destroy(stack, doubt)
    if isinstance(seen.source, NotListed):
        return wait_for_source(seen.source)
    project = deployed.recorded_project(stack.status)
    if project and not stack.spec.always_runs_program:
        return _goal_without_program(seen, project)
    if isinstance(seen.source, Unresolved):
        return wait_for_source(_explain_need_of(seen.source))
    return Goal(
        kind=DESTROY,
        inputs=inputs_of(seen, stack, seen.source),
        source=seen.source,
        gates=(_wait_for_collector, order.wait_for_dependents, _stall_without_outputs),
    )


def _goal_without_program(seen: Observation, empty_project: ProjectInfo) -> Goal:
    """Use the source that was deployed, for its providers' settings, or else an empty project."""
    goal = Goal(
        kind=DESTROY,
        inputs=inputs_of(seen, seen.stack, None),
        source=empty_project,
        gates=(_wait_for_collector, order.wait_for_dependents),
    )
    if problem := config_from.problem_of(seen):
        return goal._replace(why_without_source=problem)
    source = deployed.deployed_source(seen)
    if isinstance(source, deployed.NoSource):
        return goal._replace(why_without_source=source.why)
    return goal._replace(source=source)


def _wait_for_collector(seen: Observation) -> Decision | None:
    """A gate: during a foreground deletion, the garbage collector would delete any new pod."""
    if "foregroundDeletion" in seen.stack.finalizers:
        return wait("waiting for the garbage collector to finish the foreground deletion")
    return None


def _stall_without_outputs(seen: Observation) -> Decision | None:
    if problem := config_from.problem_of(seen):
        return stall(Reason.OUTPUT_UNAVAILABLE, f"{problem}. Restore it, {_WITHOUT_PROGRAM}")
    return None


def _explain_need_of(source: Unresolved) -> Unresolved:
    if REASONS[source.reason].condition != STALLED:
        return source
    need = f"this destroy runs the program and so needs its source, but {source.message}"
    return source._replace(message=f"{need}. Restore the source, {_WITHOUT_PROGRAM}")
