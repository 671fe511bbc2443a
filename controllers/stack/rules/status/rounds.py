"""The status field rounds, which counts the runs in a row that stopped outside their plans."""

from dataclasses import replace

from controllers.api.plans import Rounds
from controllers.api.reasons import MAX_ROUNDS, Reason
from controllers.api.stack import CurrentUpdate, StackStatus
from controllers.stack.model.results import Failure

_MAX_REFUSAL_LENGTH = 1000


def with_round(status: StackStatus, run: CurrentUpdate, refusal: Failure) -> StackStatus:
    earlier = _rounds_before(status, run)
    rounds = Rounds(
        **run.input_fields(),
        count=earlier.count + 1 if earlier else 1,
        refusal=refusal.message[:_MAX_REFUSAL_LENGTH],
    )
    return replace(status, rounds=rounds)


def without_rounds(status: StackStatus) -> StackStatus:
    return replace(status, rounds=None) if status.rounds else status


def failure_if_hopeless(
    status: StackStatus, run: CurrentUpdate, refusal: Failure
) -> Failure | None:
    """Return a failure if another plan would not get the run any further."""
    earlier = _rounds_before(status, run)
    if earlier and earlier.refusal == refusal.message[:_MAX_REFUSAL_LENGTH]:
        why = "two updates in a row have stopped at the same step, which no preview shows"
    elif earlier and earlier.count + 1 >= MAX_ROUNDS:
        why = f"{MAX_ROUNDS} runs in a row have each met a step outside their plans"
    else:
        return None
    return Failure(Reason.UNPLANNABLE, f"{why}: {refusal.message}")


def _rounds_before(status: StackStatus, run: CurrentUpdate) -> Rounds | None:
    """Return the rounds of the same inputs. Other inputs start the count again."""
    rounds = status.rounds
    return rounds if rounds and not run.difference(rounds) else None
