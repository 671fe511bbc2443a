"""What a Stack reports about its last attempt while it has nothing newer to say."""

from controllers.api.reasons import REASONS, Reason
from controllers.api.signatures import by_whom
from controllers.api.stack import TOO_LARGE, LastUpdate
from controllers.stack.model.decision import Decision, Progress, in_progress, stall
from controllers.stack.model.observation import Observation
from controllers.stack.rules.inputs import rotation
from controllers.stack.rules.kinds import kind_named
from controllers.stack.rules.status.runs import reason_of

RECORDING = in_progress("recording the result")
"""A Stack reports this as it records an end. `decide` makes it Ready instead, if nothing is due."""

_OUTPUTS_NAMED = 5


def progress_after_failure(last: LastUpdate) -> Progress:
    """Report a retry at first, and a stall once the failure has come often enough."""
    reason = reason_of(last)
    message = last.message or ""
    if reason is Reason.UPDATE_CONFLICT:
        message += "\nIf the lock's holder is dead, run `flumi unlock`"
    if last.next_attempt_time:
        message += f" (failure {last.failures}; next attempt at {last.next_attempt_time})"
    row = REASONS[reason]
    if (last.failures or 1) < row.stalls_after:
        return Progress(kind_named(last.type).reason_while_retrying, message)
    return Progress(reason if row.condition else Reason.UPDATE_FAILED, message)


def progress_after_success(seen: Observation, last: LastUpdate) -> Progress:
    configs = seen.installation.configs
    outputs = seen.stack.status.outputs or {}
    revision = last.last_successful_commit
    what = f"revision {revision}" if revision else "the project in the pod"
    notes = [f"{kind_named(last.type).past_tense} {what}"]
    if rollback := seen.stack.status.rollback:
        who = by_whom(rollback.requested_by)
        notes.append(f"rolled back from {rollback.instead_of}{who}, until a newer commit arrives")
    if last.seen_commit:
        notes.append(f"revision {last.seen_commit} changes none of its paths")
    if configs.list_problem and rotation.used_by(seen.stack, configs):
        notes.append(f"its Secrets and ConfigMaps are not watched: {configs.list_problem}")
    if large := sorted(key for key, value in outputs.items() if value == TOO_LARGE):
        notes.append(f"outputs too large for the status: {', '.join(large[:_OUTPUTS_NAMED])}")
    return Progress(Reason.PROCESSING_COMPLETED, "; ".join(notes))


def stall_at_unknown_kind(last: LastUpdate) -> Decision:
    message = (
        f'{last.name} has the type "{last.type}", which this version of flumi does not know, so it'
        " cannot tell what is deployed. Upgrade flumi, or start a new run with `flumi reconcile`"
    )
    return stall(Reason.RUN_TYPE_UNKNOWN, message)
