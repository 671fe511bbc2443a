"""Whether a person or spec.timeout asks for a run to be interrupted."""

from controllers.api.stack import CurrentUpdate
from controllers.stack.model.observation import Observation
from kube.objects import epoch_of


def is_cancelled(seen: Observation, run: CurrentUpdate) -> bool:
    return seen.stack.annotations.cancel_run == run.name


def has_timed_out(seen: Observation, run: CurrentUpdate) -> bool:
    left = seconds_left(seen, run)
    return left is not None and left <= 0


def seconds_left(seen: Observation, run: CurrentUpdate) -> float | None:
    """Return the seconds until the run times out, or None if it has no time limit."""
    timeout = seen.stack.spec.timeout_seconds
    if timeout is None:
        return None
    # The start time is rounded down to a whole second, so allow one more.
    return epoch_of(run.start_time) + 1 + timeout - seen.now
