"""What a Stack does when no run is to start: report how it stands, and check for drift."""

from controllers.api.stack import FAILED, LastUpdate
from controllers.stack.model.decision import Decision, Goal, Progress
from controllers.stack.model.observation import Observation
from controllers.stack.rules import drift
from controllers.stack.rules.hand_over import progress_after_hand_over
from controllers.stack.rules.last_attempt import progress_after_failure, progress_after_success
from controllers.stack.rules.schedule import next_run_time


def rest(seen: Observation, goal: Goal, last: LastUpdate) -> Decision:
    """Report how the last attempt ended, and look again when a run or a check will be due."""
    stack = seen.stack
    next_run = next_run_time(stack.spec, last)
    if last.state == FAILED:
        return _until(seen, progress_after_failure(last), next_run)
    if stack.status.conflict and not stack.spec.preview:
        return _until(seen, progress_after_hand_over(stack.status.conflict), next_run)
    return rest_with_checks(seen, goal, progress_after_success(seen, last), next_run)


def rest_with_checks(
    seen: Observation, goal: Goal, progress: Progress, until: float | None
) -> Decision:
    """Report the progress until that time, and run each drift check that is due meanwhile."""
    next_check = drift.next_check_time(seen.stack)
    if next_check is not None and next_check <= seen.now:
        return drift.advance(seen, goal, progress)
    return _until(seen, progress, until, next_check)


def _until(seen: Observation, progress: Progress, *times: float | None) -> Decision:
    """Report the progress, and look again at the first of those times."""
    waits = [time - seen.now for time in times if time is not None]
    return Decision(progress, recheck=min(waits, default=None))
