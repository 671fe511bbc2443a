"""The run that a deleted Stack asks for: a destroy, with the deployed source if it can be had."""

from controllers.api.reasons import REASONS, Reason
from controllers.stack.model.decision import Decision, Goal, stall, wait, wait_for_source
from controllers.stack.model.observation import Observation
from controllers.stack.model.source import EmptyProject, NotListed, Source, Unresolved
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
    project = deployed.empty_project_for(stack.status)
    if project and not stack.spec.always_runs_program:
        return _destroy_from_state(seen, project)
    # This destroy runs the program, or needs the source to learn the project's name.
    if isinstance(seen.source, Unresolved):
        return wait_for_source(_explain_need_of(seen.source))
    return Goal(
        kind=DESTROY,
        inputs=inputs_of(seen, stack, seen.source),
        source=seen.source,
        gates=(_wait_for_collector, order.wait_for_dependents, _stall_without_outputs),
    )


def _destroy_from_state(seen: Observation, empty_project: EmptyProject) -> Goal:
    """Return the usual destroy, which runs no program.

    It loads the deployed source, for its providers' settings, or else the empty project.
    """
    problem = config_from.problem_of(seen)
    source = deployed.NoSource(problem) if problem else deployed.deployed_source(seen)
    return Goal(
        kind=DESTROY,
        inputs=inputs_of(seen, seen.stack, None),
        source=source if isinstance(source, Source) else empty_project,
        gates=(_wait_for_collector, order.wait_for_dependents),
        why_without_source="" if isinstance(source, Source) else source.why,
    )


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
