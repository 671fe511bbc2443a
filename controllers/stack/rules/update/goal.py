"""The run that a live Stack asks for: an update of its source, or a preview."""

from controllers.api.reasons import Reason
from controllers.stack.model.decision import Decision, Goal, stall, wait_for_source
from controllers.stack.model.observation import Observation
from controllers.stack.model.source import Source
from controllers.stack.rules import hand_over
from controllers.stack.rules.inputs import config_from
from controllers.stack.rules.inputs.current import inputs_of
from controllers.stack.rules.kinds import PREVIEW, UP
from controllers.stack.rules.update import outputs_retry, prerequisites


def update_goal(seen: Observation) -> Goal | Decision:
    """Return the goal, or the decision to wait for the source."""
    if not isinstance(seen.source, Source):
        return wait_for_source(seen.source)
    return Goal(
        kind=PREVIEW if seen.stack.spec.preview else UP,
        inputs=inputs_of(seen, seen.stack, seen.source),
        source=seen.source,
        gates=(
            outputs_retry.write_instead_of_running,
            prerequisites.wait_until_met,
            hand_over.wait_for_former_owner,
            _stall_without_outputs,
        ),
    )


def _stall_without_outputs(seen: Observation) -> Decision | None:
    problem = config_from.problem_of(seen)
    return stall(Reason.OUTPUT_UNAVAILABLE, problem) if problem else None
